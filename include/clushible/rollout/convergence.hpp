// --converge: a pass in check mode, and then one that applies to the hosts that would change. The
// observer sees one run, in which the second pass is a further attempt at those hosts. What the
// check would have changed is never told as a change, and such a host is `not_run` until applied.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "clushible/rollout/preparation.hpp"

namespace clushible::rollout {

class Convergence {
 public:
  explicit Convergence(Observer& observer) : observer_(observer) {}

  // Each event of the fleet, but for RunEnded.
  void hear(model::Event event);

  void check(Preparation& preparation, const model::RunStarted& start, schedule::Job job);
  // Throws only `engine::Interrupted`.
  void apply(Preparation& preparation, model::RunStarted start, schedule::Job job);

 private:
  void hear_check(model::Event event);
  void hear_apply(model::Event event);
  void leave_drift(const std::string& reason);

  Observer& observer_;
  std::set<model::HostId> drifted_;
  bool is_applying_ = false;
  // The second pass counts attempts and tasks from 0 again.
  model::AttemptId first_attempt_ = 0;
  std::vector<model::TaskId> tasks_;
};

}  // namespace clushible::rollout
