// bench_observer HOSTS TASKS RUNS [FLAG...] feeds made-up runs to the observer that a real run has.
// A tenth of the tasks change every host, with a diff that holds its name and a temporary path, and
// one host in a hundred fails. reporting.py times it.
#include "clushible/rollout/observer.hpp"

#include <fmt/core.h>

#include <numeric>

#include "clushible/config/command_line.hpp"
#include "clushible/config/load.hpp"
#include "clushible/journal/identity.hpp"
#include "clushible/rollout/conclusion.hpp"

namespace {

using namespace clushible;
using namespace clushible::events;

TaskFinished made_up_result(HostId host, TaskId task, bool last) {
  if (last && host % 100 == 0) return {host, task, Outcome::failed, {"No space left on device"}};
  if (task % 10 != 0) return {host, task, Outcome::ok};
  const auto diff = fmt::format(
      "--- before: /etc/{0}.conf\n+++ after: /root/.ansible/tmp/tmp{1:08}/{0}.j2\n@@ -1,2 +1,2 @@\n"
      " # Ansible managed\n-name localhost\n+name node{1:05}\n",
      task, host);
  return {host, task, Outcome::changed, {.diff = diff}};
}

void feed(const config::Settings& settings, HostId hosts, TaskId tasks) {
  rollout::Observer observer(settings);
  RunStarted run{.playbook = "site.yml"};
  journal::identify(run);
  for (HostId id = 0; id < hosts; ++id) run.targets.push_back(fmt::format("node{:05}", id));
  AttemptStarted attempt{0, "svc1", std::vector<HostId>(hosts)};
  std::iota(attempt.hosts.begin(), attempt.hosts.end(), 0);

  base::Millis now{0};
  observer.event({now, run});
  observer.event({now, attempt});
  for (TaskId task = 0; task < tasks; ++task) {
    observer.event({now, TaskSeen{task, fmt::format("task {}", task)}});
    for (HostId id = 0; id < hosts; ++id) observer.event({now, TaskStarted{id, task}});
    observer.tick(now += base::Millis{200});
    for (HostId id = 0; id < hosts; ++id) {
      observer.event({now, made_up_result(id, task, task + 1 == tasks)});
    }
  }
  for (HostId id = 0; id < hosts; ++id) {
    observer.event({now, HostEnded{id, id % 100 == 0 ? HostState::failed : HostState::changed}});
    observer.event({now, BootSeen{id, fmt::format("{:036}", id)}});
  }
  rollout::conclude(settings, observer);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) return 1;
  const auto settings = config::load_flags(config::parse_command_line({argv + 4, argv + argc}));
  for (int runs = std::stoi(argv[3]); runs > 0; --runs) {
    feed(settings, std::stoi(argv[1]), std::stoi(argv[2]));
  }
}
