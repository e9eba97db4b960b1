// The deadlines of a run.
#pragma once

#include "clushible/base/duration.hpp"

namespace clushible::engine {

struct Options {
  base::Millis runner_timeout{60'000};  // silence before a runner is lost, and its lease
  base::Millis run_timeout{0};          // zero: none
};

}  // namespace clushible::engine
