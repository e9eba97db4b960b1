#include "clushible/guard/allowance.hpp"

#include <algorithm>
#include <random>

namespace clushible::guard {

base::Millis start_delay(const Options& options, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_int_distribution<base::Millis::rep> spread(0, options.random_delay.count());
  return base::Millis(spread(random));
}

std::uint32_t tolerated_unreachable(const Options& options, std::size_t targets) {
  if (!options.tolerate_unreachable || targets == 0) return 0;
  const std::size_t hosts = options.tolerate_unreachable->of(targets);
  return static_cast<std::uint32_t>(std::min(hosts, targets - 1));
}

}  // namespace clushible::guard
