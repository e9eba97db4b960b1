// All that comes before a run and touches no host: runners are reached, the playbook is parsed and
// surveyed, targets are checked, and the way to split them is decided.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "clushible/engine/engine.hpp"
#include "clushible/rollout/home.hpp"
#include "clushible/rollout/observer.hpp"
#include "clushible/rollout/runners.hpp"
#include "clushible/rollout/transport.hpp"
#include "clushible/selection/select.hpp"
#include "clushible/selection/waves.hpp"

namespace clushible::rollout {

// Callbacks that forward everything to the observer.
engine::Callbacks callbacks_for(Observer& observer);

class Preparation {
 public:
  // Both must outlive this. It starts to connect to the runners, in check mode under --converge.
  // The runners also look at the files that `check` has read.
  Preparation(const config::Settings& settings, Observer& observer, engine::Callbacks callbacks,
              const state::RunState* check = nullptr);
  Preparation(const config::Settings& settings, Observer& observer)
      : Preparation(settings, observer, callbacks_for(observer)) {}

  // Waits for a runner to have read the project, and gives the targets.
  std::vector<std::string> select();
  // After that: what they are a part of, themselves included; and all hosts of the inventory.
  const std::vector<std::string>& whole() const { return whole_; }
  const std::vector<std::string>& inventory_hosts() const { return inventory_hosts_; }
  // Throws unless the site's guards let them be worked on.
  void check_guards(const nodeset::NodeSet& hosts) { selector_.check_guards(hosts); }
  // From runners that may serve them.
  messages::HostProbes probe(const std::vector<std::string>& hosts);
  // A job without a plan. Its targets are these, which are reported, and then the rest of the
  // whole.
  schedule::Job survey_for(std::vector<std::string> reported);

  // Has the runners read the project afresh.
  void restart(bool check);
  // After that, for the same targets. Throws a refusal.
  void resurvey(schedule::Job& job);

  // In place of a plan: Ansible's answer to the listing flags, for the targets or else with no
  // limit.
  std::string listing(bool for_targets);

  engine::Engine& engine() { return *engine_; }
  // Shuts the runners down. Signals have their default effect again.
  void shut_down() { engine_.reset(); }
  const std::vector<selection::Wave>& waves() const { return waves_; }
  const Home& home() const { return home_; }
  const messages::Survey& survey() const { return survey_; }
  events::RunStarted start(const schedule::Job& job) const;

 private:
  void reach_runners(bool check);
  void decide(schedule::Job& job);

  const config::Settings& settings_;
  engine::Callbacks callbacks_;
  selection::Selector selector_;
  events::RunStarted start_;
  std::chrono::steady_clock::time_point epoch_ = std::chrono::steady_clock::now();
  events::Digests known_files_;
  Delivery delivery_;
  Runners runners_;
  Home home_;
  std::unique_ptr<engine::Engine> engine_;
  messages::Survey survey_;
  std::vector<selection::Wave> waves_;
  schedule::Options options_;  // with the placement rules resolved
  std::vector<std::string> whole_, inventory_hosts_;
  std::size_t reported_ = 0;
};

// Throws the job's refusal, or else gives the observer its notices.
void accept(const schedule::Job& job, Observer& observer);

// What --partition-only and --dry-run print.
std::string describe_batches(const config::Settings& settings, Preparation& preparation,
                             const schedule::Job& job);

}  // namespace clushible::rollout
