// The engine's timeouts, and whether it records boot ids.
#pragma once

#include "clushible/base/duration.hpp"

namespace clushible::engine {

struct Options {
  base::Millis runner_timeout{60'000};  // silence before a runner is lost, and its lease
  base::Millis run_timeout{0};          // zero: none
  bool records_boots = true;            // each host is asked for its boot id as it ends
};

}  // namespace clushible::engine
