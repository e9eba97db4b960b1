// Runs for the tests of everything that reads events.
#pragma once

#include <fmt/core.h>

#include <numeric>
#include <vector>

#include "clushible/state/run_state.hpp"

namespace clushible::test {

// Collects the events of a run on n1, n2, ..., and the state that they give.
class Script {
 public:
  explicit Script(std::size_t hosts, events::RunStarted run = {}) {
    for (std::size_t i = 1; i <= hosts; ++i) run.targets.push_back(fmt::format("n{}", i));
    if (run.id.empty()) run.id = "20260102-030405-000abc";
    if (run.unix_ms == 0) run.unix_ms = 1'767'323'045'000;
    add(run);
  }

  void add(auto what) { state.apply(events.emplace_back(events::Event{now, std::move(what)})); }

  events::TaskId task(std::string name, bool handler = false) {
    const auto id = static_cast<events::TaskId>(state.tasks().size());
    add(events::TaskSeen{id, std::move(name), fmt::format("site.yml:{}", 4 * id + 3), "command",
                         "all", handler});
    return id;
  }

  events::AttemptId attempt(std::string runner, events::HostId first, std::size_t count) {
    std::vector<events::HostId> hosts(count);
    std::iota(hosts.begin(), hosts.end(), first);
    const auto id = static_cast<events::AttemptId>(state.attempts().size());
    add(events::AttemptStarted{id, std::move(runner), hosts});
    return id;
  }

  void result(events::HostId host, events::TaskId task, events::Outcome outcome,
              events::Detail detail = {}, base::Millis took = {}) {
    add(events::TaskStarted{host, task});
    now += took;
    add(events::TaskFinished{host, task, outcome, std::move(detail)});
  }

  void end(events::HostId host, events::HostState how, std::string reason = {}) {
    add(events::HostEnded{host, how, std::move(reason)});
  }

  base::Millis now{0};
  std::vector<events::Event> events;
  state::RunState state;
};

// Has every kind of event, state and outcome. tests/fixtures/format-1.journal was written from it.
inline Script sample_run() {
  using enum events::Outcome;
  using events::HostState;
  using namespace std::chrono_literals;
  Script run(12, {.user = "root",
                  .controller = "admin1",
                  .pid = 4242,
                  .directory = "/srv/ansible",
                  .replay = {"--playbook=site.yml", "--extra-vars=token=hunter2", "--diff"},
                  .summary = "clushible -w 'n[1-12]' --runners 'svc[1-3]' --diff site.yml",
                  .playbook = "site.yml",
                  .commit = "0123456789abcdef0123456789abcdef01234567",
                  .split = "independent"});
  run.add(events::RunnerJoined{"svc1", "2.14.18", 8, 32});
  run.add(events::RunnerJoined{"svc2", "2.14.18", 4, 16});
  run.add(events::RunnerLost{"svc3", "connection refused"});
  run.add(events::Notice{false, "no play selects n11"});
  run.end(10, HostState::unmatched);
  run.end(11, HostState::locked, "held by cron since 03:00");
  const auto first = run.attempt("svc1", 0, 6);
  const auto second = run.attempt("svc2", 7, 2);
  const auto kernel = run.task("Show the kernel");
  const auto motd = run.task("base : Write the motd");
  const auto packages = run.task("Install packages");
  const auto probe = run.task("Probe the BMC");
  const auto restart = run.task("Restart chronyd", true);
  run.result(7, kernel, ok, {"6.1.0-18"}, 100ms);
  run.add(events::TaskStarted{7, motd});
  run.add(events::RunnerLost{"svc2", "silent for 60s"});
  run.add(events::AttemptEnded{second, "its runner was lost"});
  run.end(7, HostState::lost, "its runner svc2 was lost");
  run.add(events::HostsAdopted{first, {8}});
  run.result(8, kernel, unreachable, {"ssh: connect to host n9 port 22: No route to host"}, 3s);
  run.end(8, HostState::unreachable);
  for (events::HostId host = 0; host < 6; ++host) {
    run.result(host, kernel, ok, {host == 3 ? "5.10.0-9" : "6.1.0-18"}, 100ms);
    if (host == 0) continue;
    const auto diff = fmt::format(
        "--- before: /etc/motd\n+++ after: /root/.ansible/tmp/ansible-local-1{0}ab/tmpq{0}w_e9rt/"
        "motd.j2\n@@ -1 +1 @@\n-{1}\n+Welcome to n{0}\n",
        host + 1, host == 2 ? "edited by hand" : "Welcome");
    run.result(host, motd, changed, {.diff = diff, .warnings = {"the motd is world-writable"}},
               200ms);
    run.add(events::HandlerNotified{host, restart});
  }
  run.result(0, packages, skipped);
  run.result(0, probe, ignored, {"no IPMI device"});
  run.result(1, probe, rescued, {"no IPMI device"});
  run.result(1, packages, changed, {.items = {{"chrony", changed}, {"rsync", changed}}}, 2s);
  for (const events::HostId host : {1U, 2U, 3U}) run.result(host, restart, changed, {}, 300ms);
  run.result(4, packages, failed,
             {.message = "One or more items failed",
              .items = {{"chrony", failed, "E: disk full\nE: <dpkg> & \"\x1b[2J\xff\" gave up"}}},
             1s);
  run.result(5, packages, timed_out, {"no answer within 30s"}, 30s);
  run.add(events::HostEnded{0, HostState::ok, "", true, {2, 0, 0, 0, 1, 0, 1}});
  for (const events::HostId host : {1U, 2U, 3U}) run.end(host, HostState::changed);
  run.end(4, HostState::failed);
  run.end(5, HostState::timed_out);
  run.add(events::StatsSet{R"({"_run": {"packages": 2}})"});
  run.add(events::AttemptEnded{first, ""});
  for (const events::HostId host : {6U, 9U}) run.end(host, HostState::not_run, "too many failures");
  run.add(events::RunEnded{});
  return run;
}

}  // namespace clushible::test
