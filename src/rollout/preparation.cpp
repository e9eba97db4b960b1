#include "clushible/rollout/preparation.hpp"

#include "clushible/base/error.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/config/load.hpp"
#include "clushible/journal/history.hpp"
#include "clushible/journal/identity.hpp"
#include "clushible/placement/placement.hpp"
#include "clushible/rollout/drain.hpp"
#include "clushible/rollout/policy.hpp"
#include "clushible/rollout/version.hpp"
#include "clushible/runner/command.hpp"
#include "clushible/runner/environment.hpp"
#include "clushible/selection/fleet.hpp"

namespace clushible::rollout {
namespace {

events::RunStarted start_of(const config::Settings& settings) {
  if (settings.runner.playbook.empty()) {
    throw base::Error("no playbook: name one with --playbook, or as `playbook` in the config file");
  }
  const config::Settings flags = config::load_flags(settings.line);
  const hooks::Options& typed = flags.hooks;
  if (settings.rollout.waves.empty() && !(typed.before_wave.empty() && typed.after_wave.empty())) {
    throw base::Error("--before-wave and --after-wave need --waves, such as --waves '@rack*'");
  }
  if (const auto& rollout = settings.rollout; rollout.drain == config::Drain::off) {
    const bool is_run = settings.line.command.empty();
    if (is_run && flags.rollout.max_drained) throw base::Error("--max-drained needs --drain slurm");
  } else if (rollout.max_drained && rollout.max_drained->value == 0) {
    throw base::Error("--max-drained 0 would let no node be worked on");
  } else if (!rollout.waves.empty()) {
    throw base::Error("--drain and --waves each choose the order of the hosts; give only one");
  }
  events::RunStarted start;
  journal::identify(start, journal::latest_order_ms(journal::Store(settings.journal)));
  start.cluster = settings.cluster;
  start.directory = settings.runner.project_dir;
  start.summary = config::display_command(settings.line);
  start.playbook = runner::playbook_name(settings.runner);
  start.whole = {config::replay_flags(settings), options_digest(settings.runner),
                 runner::fingerprints(runner::environment_of(settings.runner), start.id)};
  start.replay = config::without_secrets(start.whole.replay);
  start.options = shared_options_digest(settings.runner);
  for (const std::string& variable : start.whole.environment) {
    start.environment.push_back(variable.substr(0, variable.find('=')));
  }
  start.withholds =
      start.whole != events::Repeatable{start.replay, start.options, start.environment};
  start.module = settings.runner.inquiry.module;
  start.facts = settings.runner.inquiry.facts;
  start.check = settings.runner.check;
  if (settings.project.transport == project::Transport::git) {
    start.ref = settings.project.git_ref.empty() ? "HEAD" : settings.project.git_ref;
    start.canary = settings.schedule.canary;
  }
  start.retries = settings.line.command == "retry";
  start.converges = settings.rollout.converge;
  start.fail_on_change = settings.fail_on_change;
  start.skip_locked = settings.locks.on_locked == locks::OnLocked::skip;
  return start;
}

events::Digests known_files(const config::Settings& settings, const events::RunStarted& start,
                            const state::RunState* check) {
  events::Digests files;
  if (!start.module.empty()) return files;
  const auto known = selection::known_fleet_or_none(settings);
  const auto playbook = selection::playbook_of(settings);
  for (const auto& [name, first] : known.records_of(playbook).files) files[name] = first.digest;
  if (check == nullptr) return files;
  for (const auto& [name, digest] : check->files_read()) files.emplace(name, "");
  return files;
}

}  // namespace

Preparation::Preparation(const config::Settings& settings, engine::Client& client,
                         const state::RunState* check)
    : settings_(settings),
      client_(client),
      selector_(settings),
      start_(start_of(settings)),
      known_files_(known_files(settings, start_, check)),
      delivery_(deliver(settings)),
      runners_(settings),
      home_(settings, start_, runners_.names()) {
  reach_runners(settings.runner.check || settings.rollout.converge);
  for (const std::string& text : delivery_.warnings) {
    client.event({{}, events::Notice{true, text}});
  }
}

void Preparation::reach_runners(bool check) {
  engine::Setup setup{runners_.names(), runners_.connection(),  delivery_.options, settings_.engine,
                      epoch_,           terminal_for(settings_)};
  setup.home = home_.name();
  setup.runner.has_peers = setup.runners.size() > 1;
  setup.runner.began = static_cast<double>(base::unix_ms_now() + 1) / 1000;
  setup.runner.check = check;
  setup.runner.known_files = known_files_;
  engine_.reset();
  engine_ = std::make_unique<engine::Engine>(std::move(setup), client_);
}

void Preparation::decide(schedule::Job& job) {
  survey_ = engine_->survey(job.targets);
  job.decision = schedule::decide(survey_, job.options, reported_);
  std::string& need = job.decision.needs_home;
  if (survey_.ansible.mode == messages::RunnerMode::basic && start_.module.empty() &&
      job.decision.split == schedule::Split::none) {
    need = "a playbook that the basic mode cannot read";
  }
  if (need.empty()) return;
  if (const std::string why = engine_->follow_home(); !why.empty()) {
    job.decision.refusal = home_.refusal(need, why);
  }
}

std::vector<std::string> Preparation::select() {
  // The inventory is fetched first: group sources may run commands for seconds, during which the
  // event loop does not run.
  const messages::Inventory& inventory = engine_->inventory();
  auto targets = selector_.targets([&]() -> const messages::Inventory& { return inventory; });
  whole_ = selector_.whole(targets, inventory);
  inventory_hosts_ = inventory.hosts;
  const nodeset::NodeSet all(targets);
  if (!settings_.rollout.waves.empty()) {
    waves_ = selection::select_waves(settings_.rollout.waves, all, selector_.groups());
  }
  options_ = settings_.schedule;
  options_.localhost = home_.name();
  options_.placement =
      placement::resolve_placement(settings_.placement, nodeset::NodeSet(whole_),
                                   nodeset::NodeSet(runners_.names()), selector_.groups());
  options_.runner_forks = placement::resolve_runner_forks(settings_.placement, selector_.groups());
  return targets;
}

messages::HostProbes Preparation::probe(const std::vector<std::string>& hosts) {
  return engine_->probe_hosts(hosts, options_);
}

schedule::Job Preparation::survey_for(std::vector<std::string> reported) {
  reported_ = reported.size();
  const auto rest = (nodeset::NodeSet(whole_) - nodeset::NodeSet(reported)).names();
  schedule::Job job{.options = options_,
                    .targets = std::move(reported),
                    .holds_hosts = !waves_.empty() || drains(settings_)};
  job.targets.insert(job.targets.end(), rest.begin(), rest.end());
  decide(job);
  return job;
}

std::string Preparation::listing(bool for_targets) {
  engine_->inventory();
  return engine_->survey(for_targets ? select() : std::vector<std::string>{}).listing;
}

void Preparation::restart(bool check) {
  if (!delivery_.options.shipment) delivery_ = deliver(settings_);
  reach_runners(check);
  engine_->inventory();
}

void Preparation::resurvey(schedule::Job& job) {
  decide(job);
  if (!job.decision.refusal.empty()) throw base::Error("{}", job.decision.refusal);
}

events::RunStarted Preparation::start(const schedule::Job& job) const {
  events::RunStarted start = start_;
  start.commit = delivery_.commit.get();
  start.split = schedule::json_name_of(job.decision);
  start.edited = delivery_.is_edited.valid() && delivery_.is_edited.get();
  const auto rest =
      job.targets.begin() + static_cast<std::ptrdiff_t>(std::min(reported_, job.targets.size()));
  start.targets.assign(job.targets.begin(), rest);
  if (!job.plan.ties.empty()) start.bystanders.assign(rest, job.targets.end());
  start.tied = !job.plan.unrepeatable.empty();
  start.tolerated_unreachable =
      tolerated_unreachable(settings_.rollout.tolerate_unreachable, job.hosts.size());
  return start;
}

void accept(const schedule::Job& job, Timeline& timeline) {
  if (!job.decision.refusal.empty()) throw base::Error("{}", job.decision.refusal);
  for (const events::Notice& notice : job.decision.notices) timeline.event({{}, notice});
}

}  // namespace clushible::rollout
