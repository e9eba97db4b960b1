// When a run's progress is shown: as a frame on a terminal, and otherwise as ever rarer lines.
#pragma once

#include "clushible/progress/display.hpp"
#include "clushible/rollout/timeline.hpp"

namespace clushible::rollout {

class Meter {
 public:
  Meter(const Timeline& timeline, progress::Display& display, base::Paint paint, bool is_shown);

  void tick(base::Millis now);
  base::Millis now() const { return moment_.now; }
  // Removes the frame and keeps it away, as while a question is asked.
  void suspend();
  void resume() { is_suspended_ = false; }
  // Says who is still running what.
  void show_running();

 private:
  const Timeline& timeline_;
  progress::Display& display_;
  base::Paint paint_;
  progress::Moment moment_;
  base::Millis next_shown_;
  bool is_shown_, is_suspended_ = false, has_estimate_ = false;
};

}  // namespace clushible::rollout
