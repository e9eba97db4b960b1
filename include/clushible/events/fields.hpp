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
                "stats_set",       "run_ended",     "project_listed",   "boot_seen"};
static_assert(!event_names.back().empty(), "a new event needs a name");

// `T`, constant or not.
template <typename Given, typename T>
concept Is = std::same_as<std::remove_const_t<Given>, T>;

void fields(Is<Counters> auto& it, auto&& visit) {
  visit("ok", it.ok);
  visit("changed", it.changed);
  visit("unreachable", it.unreachable);
  visit("failed", it.failed);
  visit("skipped", it.skipped);
  visit("rescued", it.rescued);
  visit("ignored", it.ignored);
}

void fields(Is<RunStarted> auto& it, auto&& visit) {
  visit("id", it.id);
  visit("unix_ms", it.unix_ms);
  visit("user", it.user);
  visit("unattended", it.unattended);
  visit("cluster", it.cluster);
  visit("controller", it.controller);
  visit("pid", it.pid);
  visit("directory", it.directory);
  visit("replay", it.replay);
  visit("summary", it.summary);
  visit("playbook", it.playbook);
  visit("commit", it.commit);
  visit("split", it.split);
  visit("check", it.check);
  visit("fail_on_change", it.fail_on_change);
  visit("skip_locked", it.skip_locked);
  visit("tolerated_unreachable", it.tolerated_unreachable);
  visit("targets", it.targets);
  visit("tasks", it.tasks);
  visit("options", it.options);
  visit("environment", it.environment);
  visit("tied", it.tied);
  visit("module", it.module);
  visit("facts", it.facts);
}

void fields(Is<Notice> auto& it, auto&& visit) {
  visit("warning", it.warning);
  visit("text", it.text);
}

void fields(Is<RunnerJoined> auto& it, auto&& visit) {
  visit("runner", it.runner);
  visit("ansible", it.ansible);
  visit("cores", it.cores);
  visit("forks", it.forks);
}

void fields(Is<RunnerLost> auto& it, auto&& visit) {
  visit("runner", it.runner);
  visit("reason", it.reason);
}

void fields(Is<AttemptStarted> auto& it, auto&& visit) {
  visit("attempt", it.attempt);
  visit("runner", it.runner);
  visit("hosts", it.hosts);
}

void fields(Is<HostsAdopted> auto& it, auto&& visit) {
  visit("attempt", it.attempt);
  visit("hosts", it.hosts);
}

void fields(Is<AttemptEnded> auto& it, auto&& visit) {
  visit("attempt", it.attempt);
  visit("fault", it.fault);
}

void fields(Is<TaskSeen> auto& it, auto&& visit) {
  visit("task", it.task);
  visit("name", it.name);
  visit("path", it.path);
  visit("action", it.action);
  visit("play", it.play);
  visit("handler", it.handler);
  visit("notifies", it.notifies);
  visit("shown_name", it.shown_name);
}

void fields(Is<TaskStarted> auto& it, auto&& visit) {
  visit("host", it.host);
  visit("task", it.task);
}

void fields(Is<Item> auto& it, auto&& visit) {
  visit("label", it.label);
  visit("outcome", it.outcome);
  visit("message", it.message);
}

void fields(Is<Detail> auto& it, auto&& visit) {
  visit("message", it.message);
  visit("diff", it.diff);
  visit("warnings", it.warnings);
  visit("items", it.items);
  visit("shown_name", it.shown_name);
  visit("result", it.result);
}

void fields(Is<TaskFinished> auto& it, auto&& visit) {
  visit("host", it.host);
  visit("task", it.task);
  visit("outcome", it.outcome);
  visit("detail", it.detail);
}

void fields(Is<HandlerNotified> auto& it, auto&& visit) {
  visit("host", it.host);
  visit("handler", it.handler);
}

void fields(Is<HostEnded> auto& it, auto&& visit) {
  visit("host", it.host);
  visit("state", it.state);
  visit("reason", it.reason);
  visit("counted", it.counted);
  visit("counters", it.counters);
}

void fields(Is<StatsSet> auto& it, auto&& visit) {
  visit("json", it.json);
}

void fields(Is<RunEnded> auto& it, auto&& visit) {
  visit("signal", it.signal);
  visit("command_failed", it.command_failed);
}

void fields(Is<ProjectListed> auto& it, auto&& visit) {
  visit("version", it.version);
  visit("listing", it.listing);
}

void fields(Is<BootSeen> auto& it, auto&& visit) {
  visit("host", it.host);
  visit("boot", it.boot);
}

}  // namespace clushible::events
