#include "clushible/cli/preparation.hpp"

#include <numeric>

#include "clushible/base/error.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/config/load.hpp"
#include "clushible/guard/placement.hpp"
#include "clushible/journal/identity.hpp"

namespace clushible::cli {
namespace {

model::RunStarted start_of(const config::Settings& settings) {
  if (settings.runner.playbook.empty()) {
    throw base::Error("no playbook: name one with --playbook, or as `playbook` in the config file");
  }
  model::RunStarted start;
  journal::identify(start);
  start.cluster = settings.cluster;
  start.directory = settings.runner.project_dir;
  start.replay = config::replay_flags(settings);
  start.summary = config::display_command(settings.line);
  start.playbook = settings.runner.playbook;
  start.check = settings.runner.check;
  start.fail_on_change = settings.fail_on_change;
  return start;
}

engine::Watcher watcher_for(Observer& observer) {
  return {[&](const model::Event& event) { observer.event(event); },
          [&](base::Millis now) { observer.tick(now); },
          [&](std::string_view text) { observer.say(config::LogLevel::info, text); },
          [&](bool is_asking) { is_asking ? observer.suspend() : observer.resume(); },
          [&] { observer.show_running(); },
          [] { return std::nullopt; }};
}

}  // namespace

Preparation::Preparation(const config::Settings& settings, Observer& observer)
    : settings_(settings),
      selector_(settings),
      runners_(selector_.runners()),
      start_(start_of(settings)),
      fleet_({runners_, settings.connection, settings.runner, settings.engine,
              std::chrono::steady_clock::now()},
             watcher_for(observer)) {}

schedule::Job Preparation::plan() {
  schedule::Job job{.options = settings_.schedule};
  // Group sources may run commands for seconds, and the loop stands still meanwhile.
  const model::Inventory& inventory = fleet_.inventory();
  job.targets = selector_.targets([&]() -> const model::Inventory& { return inventory; });
  job.hosts.resize(job.targets.size());
  std::iota(job.hosts.begin(), job.hosts.end(), 0);
  job.options.placement = guard::resolve_placement(settings_.guard, nodeset::NodeSet(job.targets),
                                                   nodeset::NodeSet(runners_), selector_.groups());
  job.options.runner_forks = guard::resolve_runner_forks(settings_.guard, selector_.groups());
  survey_ = fleet_.survey(job.targets);
  job.decision = schedule::decide(survey_, job.options, job.targets.size());
  return job;
}

}  // namespace clushible::cli
