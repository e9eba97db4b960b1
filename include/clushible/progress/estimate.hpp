// How far a run has come, and how long the rest will take.
#pragma once

#include <cstdint>
#include <optional>

#include "clushible/state/run_state.hpp"

namespace clushible::progress {

struct Moment {
  base::Millis now{0};
  // How many results a host should give. It counts for less as hosts of this run are done.
  std::uint32_t expected_results = 0;
};

struct Estimate {
  double done = 0;  // from 0 to 1
  std::optional<base::Millis> left;
};

Estimate estimate(const state::RunState& state, Moment moment);

}  // namespace clushible::progress
