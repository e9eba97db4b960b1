// The fields of each event by name, for whatever stores or prints events without knowing them.
//
// The journal keeps fields in this order and numbers events as `Event::what` does. Add a field or
// an event at the end, and old journals still open; any other change needs a new format.
#pragma once

#include <array>
#include <concepts>
#include <string_view>
#include <type_traits>

#include "clushible/events/event.hpp"

namespace clushible::events {

inline constexpr std::array<std::string_view, std::variant_size_v<decltype(Event::what)>>
    event_names{"run_started",     "notice",        "runner_joined",    "runner_lost",
                "attempt_started", "hosts_adopted", "attempt_ended",    "task_seen",
                "task_started",    "task_finished", "handler_notified", "host_ended",
                "stats_set",       "run_ended",     "project_listed",   "boot_seen",
                "inputs_seen",     "values_shared", "project_edited",   "host_rebooted",
                "files_read",      "hosts_added"};
static_assert(!event_names.back().empty(), "a new event needs a name");

// The name of a field that reports and --events may show. Any other field is only stored.
struct Public {
  const char* name;
};

// `T`, constant or not.
template <typename Given, typename T>
concept Is = std::same_as<std::remove_const_t<Given>, T>;

void fields(Is<Counters> auto& it, auto&& visit) {
  visit(Public{"ok"}, it.ok);
  visit(Public{"changed"}, it.changed);
  visit(Public{"unreachable"}, it.unreachable);
  visit(Public{"failed"}, it.failed);
  visit(Public{"skipped"}, it.skipped);
  visit(Public{"rescued"}, it.rescued);
  visit(Public{"ignored"}, it.ignored);
}

void fields(Is<RunStarted> auto& it, auto&& visit) {
  visit(Public{"id"}, it.id);
  visit(Public{"unix_ms"}, it.unix_ms);
  visit(Public{"user"}, it.user);
  visit(Public{"unattended"}, it.unattended);
  visit(Public{"cluster"}, it.cluster);
  visit(Public{"controller"}, it.controller);
  visit(Public{"pid"}, it.pid);
  visit(Public{"directory"}, it.directory);
  visit("replay", it.replay);
  visit(Public{"summary"}, it.summary);
  visit(Public{"playbook"}, it.playbook);
  visit(Public{"commit"}, it.commit);
  visit(Public{"split"}, it.split);
  visit(Public{"check"}, it.check);
  visit(Public{"fail_on_change"}, it.fail_on_change);
  visit(Public{"skip_locked"}, it.skip_locked);
  visit(Public{"tolerated_unreachable"}, it.tolerated_unreachable);
  visit(Public{"targets"}, it.targets);
  visit(Public{"tasks"}, it.tasks);
  visit("options", it.options);
  visit("environment", it.environment);
  visit(Public{"tied"}, it.tied);
  visit(Public{"module"}, it.module);
  visit(Public{"facts"}, it.facts);
  visit("withholds", it.withholds);
  visit(Public{"bystanders"}, it.bystanders);
  visit("skew_ms", it.skew_ms);
  visit(Public{"edited"}, it.edited);
  visit("ref", it.ref);
  visit("canary", it.canary);
  visit("converges", it.converges);
  visit("retries", it.retries);
}

void fields(Is<Repeatable> auto& it, auto&& visit) {
  visit("replay", it.replay);
  visit("options", it.options);
  visit("environment", it.environment);
}

void fields(Is<Notice> auto& it, auto&& visit) {
  visit(Public{"warning"}, it.warning);
  visit(Public{"text"}, it.text);
}

void fields(Is<RunnerJoined> auto& it, auto&& visit) {
  visit(Public{"runner"}, it.runner);
  visit(Public{"ansible"}, it.ansible);
  visit(Public{"cores"}, it.cores);
  visit(Public{"forks"}, it.forks);
}

void fields(Is<RunnerLost> auto& it, auto&& visit) {
  visit(Public{"runner"}, it.runner);
  visit(Public{"reason"}, it.reason);
}

void fields(Is<AttemptStarted> auto& it, auto&& visit) {
  visit(Public{"attempt"}, it.attempt);
  visit(Public{"runner"}, it.runner);
  visit(Public{"hosts"}, it.hosts);
}

void fields(Is<HostsAdopted> auto& it, auto&& visit) {
  visit(Public{"attempt"}, it.attempt);
  visit(Public{"hosts"}, it.hosts);
}

void fields(Is<AttemptEnded> auto& it, auto&& visit) {
  visit(Public{"attempt"}, it.attempt);
  visit(Public{"fault"}, it.fault);
}

void fields(Is<TaskSeen> auto& it, auto&& visit) {
  visit(Public{"task"}, it.task);
  visit(Public{"name"}, it.name);
  visit(Public{"path"}, it.path);
  visit(Public{"action"}, it.action);
  visit(Public{"play"}, it.play);
  visit(Public{"handler"}, it.handler);
  visit(Public{"notifies"}, it.notifies);
  visit(Public{"shown_name"}, it.shown_name);
}

void fields(Is<TaskStarted> auto& it, auto&& visit) {
  visit(Public{"host"}, it.host);
  visit(Public{"task"}, it.task);
}

void fields(Is<Item> auto& it, auto&& visit) {
  visit(Public{"label"}, it.label);
  visit(Public{"outcome"}, it.outcome);
  visit(Public{"message"}, it.message);
}

void fields(Is<Detail> auto& it, auto&& visit) {
  visit(Public{"message"}, it.message);
  visit(Public{"diff"}, it.diff);
  visit(Public{"warnings"}, it.warnings);
  visit(Public{"items"}, it.items);
  visit(Public{"shown_name"}, it.shown_name);
  visit(Public{"result"}, it.result);
}

void fields(Is<TaskFinished> auto& it, auto&& visit) {
  visit(Public{"host"}, it.host);
  visit(Public{"task"}, it.task);
  visit(Public{"outcome"}, it.outcome);
  visit(Public{"detail"}, it.detail);
}

void fields(Is<HandlerNotified> auto& it, auto&& visit) {
  visit(Public{"host"}, it.host);
  visit(Public{"handler"}, it.handler);
}

void fields(Is<HostEnded> auto& it, auto&& visit) {
  visit(Public{"host"}, it.host);
  visit(Public{"state"}, it.state);
  visit(Public{"reason"}, it.reason);
  visit(Public{"counted"}, it.counted);
  visit(Public{"counters"}, it.counters);
}

void fields(Is<StatsSet> auto& it, auto&& visit) {
  visit(Public{"json"}, it.json);
}

void fields(Is<RunEnded> auto& it, auto&& visit) {
  visit(Public{"signal"}, it.signal);
  visit(Public{"command_failed"}, it.command_failed);
}

void fields(Is<ProjectListed> auto& it, auto&& visit) {
  visit(Public{"version"}, it.version);
  visit("listing", it.listing);
}

void fields(Is<BootSeen> auto& it, auto&& visit) {
  visit(Public{"host"}, it.host);
  visit(Public{"boot"}, it.boot);
}

void fields(Is<InputsSeen> auto& it, auto&& visit) {
  visit("whole", it.whole);
  visit("common", it.common);
  visit("own", it.own);
}

void fields(Is<ValuesShared> auto& it, auto&& visit) {
  visit(Public{"names"}, it.names);
  visit("digests", it.digests);
  visit("is_late", it.is_late);
}

void fields(Is<ProjectEdited> auto& it, auto&& visit) {
  visit(Public{"files"}, it.files);
}

void fields(Is<HostRebooted> auto& it, auto&& visit) {
  visit(Public{"host"}, it.host);
}

void fields(Is<FilesRead> auto& it, auto&& visit) {
  visit("files", it.files);
}

void fields(Is<HostsAdded> auto& it, auto&& visit) {
  visit(Public{"names"}, it.names);
}

}  // namespace clushible::events
