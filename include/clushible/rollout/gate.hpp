// Lets the scheduler have some of its hosts at a time: --waves, or --drain.
#pragma once

#include "clushible/schedule/scheduler.hpp"

namespace clushible::rollout {

class Gate {
 public:
  Gate() = default;
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  virtual ~Gate() = default;

  // Whenever no host is at work. True once nothing is left to do.
  virtual bool advance(schedule::Scheduler& scheduler, base::Millis now) = 0;
  // After the runners have left: does what is still owed to the hosts. False if a command failed.
  virtual bool finish() = 0;
  // Whether it has work to do after a host's last task, and so unlocks the hosts itself.
  virtual bool unlocks() const = 0;
};

}  // namespace clushible::rollout
