#include "clushible/guard/allowance.hpp"

#include <doctest/doctest.h>

#include <set>

namespace clushible::guard {

TEST_CASE("start delays cover their range") {
  std::set<long> seconds;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    seconds.insert(start_delay({.random_delay = base::Millis(3999)}, seed).count() / 1000);
  }
  CHECK(seconds == std::set<long>{0, 1, 2, 3});
  CHECK(start_delay({}, 1).count() == 0);
}

TEST_CASE("the tolerance is rounded down and never covers all targets") {
  CHECK(tolerated_unreachable({}, 400) == 0);
  CHECK(tolerated_unreachable({.tolerate_unreachable = {{1, true}}}, 499) == 4);
  CHECK(tolerated_unreachable({.tolerate_unreachable = {{5, false}}}, 400) == 5);
  CHECK(tolerated_unreachable({.tolerate_unreachable = {{5, false}}}, 1) == 0);
}

}  // namespace clushible::guard
