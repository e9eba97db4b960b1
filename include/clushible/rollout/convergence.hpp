// --converge: a pass in check mode, and then one that applies to the hosts that would change. The
// timeline sees one run, in which the second pass is a further attempt at those hosts. Changes that
// the check predicts are not reported, and such a host is `not_run` until the second pass.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "clushible/rollout/planning.hpp"

namespace clushible::rollout {

class Convergence {
 public:
  explicit Convergence(Timeline& timeline) : timeline_(timeline) {}

  // Takes each event of the engine.
  void handle(events::Event event);

  engine::Ending check(Preparation& preparation, const events::RunStarted& start,
                       schedule::Job job);
  // Throws only `engine::Interrupted`.
  engine::Ending apply(Preparation& preparation, Planning& planning, events::RunStarted start,
                       schedule::Job job);
  bool is_applying() const { return is_applying_; }

 private:
  void handle_check(events::Event event);
  void handle_apply(events::Event event);
  engine::Ending skip_apply(const std::string& reason);

  Timeline& timeline_;
  std::set<events::HostId> drifted_;
  bool is_applying_ = false;
  // The second pass counts attempts and tasks from 0 again.
  events::AttemptId first_attempt_ = 0;
  std::vector<events::TaskId> tasks_;
};

}  // namespace clushible::rollout
