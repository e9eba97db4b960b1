#include "clushible/rollout/preparation.hpp"

#include <numeric>

#include "clushible/base/error.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/config/load.hpp"
#include "clushible/guard/allowance.hpp"
#include "clushible/guard/placement.hpp"
#include "clushible/journal/identity.hpp"
#include "clushible/rollout/version.hpp"
#include "clushible/runner/command.hpp"
#include "clushible/runner/environment.hpp"

namespace clushible::rollout {
namespace {

model::RunStarted start_of(const config::Settings& settings) {
  if (settings.runner.playbook.empty()) {
    throw base::Error("no playbook: name one with --playbook, or as `playbook` in the config file");
  }
  const guard::Options typed = config::load_flags(settings.line).guard;
  if (settings.guard.waves.empty() && !(typed.before_wave.empty() && typed.after_wave.empty())) {
    throw base::Error("--before-wave and --after-wave need --waves, such as --waves '@rack*'");
  }
  model::RunStarted start;
  journal::identify(start);
  start.cluster = settings.cluster;
  start.directory = settings.runner.project_dir;
  start.replay = config::replay_flags(settings);
  start.summary = config::display_command(settings.line);
  start.playbook = runner::playbook_name(settings.runner);
  start.environment = runner::fingerprints(runner::environment_of(settings.runner), start.id);
  start.options = options_digest(settings.runner);
  start.module = settings.runner.inquiry.module;
  start.facts = settings.runner.inquiry.facts;
  start.check = settings.runner.check;
  start.fail_on_change = settings.fail_on_change;
  start.skip_locked = settings.guard.on_locked == guard::OnLocked::skip;
  return start;
}

}  // namespace

engine::Watcher watcher_for(Observer& observer) {
  engine::Watcher watcher{
      [&](const model::Event& event) { observer.event(event); },
      [&](base::Millis now) { observer.tick(now); },
      [&](std::string_view text) { observer.say(config::LogLevel::info, text); },
      [&](bool is_asking) { is_asking ? observer.suspend() : observer.resume(); },
      [&] { observer.show_running(); },
      [] { return std::nullopt; }};
  watcher.printed = [&](auto... what) { observer.printed(what...); };
  return watcher;
}

Preparation::Preparation(const config::Settings& settings, Observer& observer,
                         engine::Watcher watcher)
    : settings_(settings),
      watcher_(std::move(watcher)),
      selector_(settings),
      start_(start_of(settings)),
      delivery_(deliver(settings)),
      runners_(settings) {
  reach_runners(settings.runner.check || settings.guard.converge);
  for (const std::string& text : delivery_.warnings) {
    observer.event({{}, model::Notice{true, text}});
  }
}

void Preparation::reach_runners(bool check) {
  engine::Setup setup{runners_.names(), runners_.connection(), delivery_.options, settings_.engine,
                      epoch_};
  setup.runner.check = check;
  fleet_.reset();
  fleet_ = std::make_unique<engine::Fleet>(std::move(setup), watcher_);
}

void Preparation::decide(schedule::Job& job) {
  survey_ = fleet_->survey(job.targets);
  job.decision = schedule::decide(survey_, job.options, job.targets.size());
  const bool converges = settings_.guard.converge && !settings_.runner.check;
  if (converges && job.targets.size() > 1 && !job.decision.unrepeatable.empty()) {
    job.decision.refusal = fmt::format(
        "--converge applies to only some hosts, which would change the meaning of {}; use "
        "--no-converge, or --allow-partial",
        job.decision.unrepeatable);
  }
  if (waves_.size() > 1 && !job.decision.unrepeatable.empty()) {
    job.decision.notices.push_back(
        {true, fmt::format("{} sees only the hosts of each wave", job.decision.unrepeatable)});
  }
}

std::vector<std::string> Preparation::select() {
  // Group sources may run commands for seconds, and the loop stands still meanwhile.
  const model::Inventory& inventory = fleet_->inventory();
  auto targets = selector_.targets([&]() -> const model::Inventory& { return inventory; });
  const nodeset::NodeSet all(targets);
  selected_ = all.size();
  if (!settings_.guard.waves.empty()) {
    waves_ = selection::select_waves(settings_.guard.waves, all, selector_.groups());
  }
  options_ = settings_.schedule;
  options_.placement = guard::resolve_placement(
      settings_.guard, all, nodeset::NodeSet(runners_.names()), selector_.groups());
  options_.runner_forks = guard::resolve_runner_forks(settings_.guard, selector_.groups());
  return targets;
}

model::HostProbes Preparation::probe(const std::vector<std::string>& hosts) {
  return fleet_->probe_hosts(hosts, options_);
}

schedule::Job Preparation::plan(std::vector<std::string> targets) {
  schedule::Job job{
      .options = options_, .targets = std::move(targets), .holds_hosts = !waves_.empty()};
  job.hosts.resize(job.targets.size());
  std::iota(job.hosts.begin(), job.hosts.end(), 0);
  decide(job);
  return job;
}

std::string Preparation::listing(bool for_targets) {
  fleet_->inventory();
  return fleet_->survey(for_targets ? select() : std::vector<std::string>{}).listing;
}

void Preparation::restart(bool check) {
  if (!delivery_.options.shipment) delivery_ = deliver(settings_);
  reach_runners(check);
  fleet_->inventory();
}

void Preparation::resurvey(schedule::Job& job) {
  decide(job);
  if (!job.decision.refusal.empty()) throw base::Error("{}", job.decision.refusal);
}

model::RunStarted Preparation::start(const schedule::Job& job) const {
  model::RunStarted start = start_;
  start.commit = delivery_.commit.get();
  start.split = schedule::name_of(job.decision.mode);
  start.targets = job.targets;
  start.tied = !job.decision.unrepeatable.empty();
  start.tolerated_unreachable = guard::tolerated_unreachable(settings_.guard, job.hosts.size());
  return start;
}

void accept(const schedule::Job& job, Observer& observer) {
  if (!job.decision.refusal.empty()) throw base::Error("{}", job.decision.refusal);
  for (const model::Notice& notice : job.decision.notices) observer.event({{}, notice});
}

}  // namespace clushible::rollout
