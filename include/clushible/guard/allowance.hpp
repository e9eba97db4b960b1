// Two amounts that make frequent runs bearable: how long to hold back, how many nodes may be dead.
#pragma once

#include <cstddef>
#include <cstdint>

#include "clushible/guard/options.hpp"

namespace clushible::guard {

// Evenly spread between zero and `random_delay`.
base::Millis start_delay(const Options& options, std::uint64_t seed);

// A percentage is rounded down. A run that reaches no target at all is never tolerated.
std::uint32_t tolerated_unreachable(const Options& options, std::size_t targets);

}  // namespace clushible::guard
