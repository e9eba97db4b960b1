// The deadlines of a run, and what it asks of hosts by itself.
#pragma once

#include "clushible/base/duration.hpp"

namespace clushible::engine {

struct Options {
  base::Millis runner_timeout{60'000};  // silence before a runner is lost, and its lease
  base::Millis run_timeout{0};          // zero: none
  bool records_boots = true;            // each host is asked for its boot id as it ends
};

}  // namespace clushible::engine
