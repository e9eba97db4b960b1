#include "clushible/rollout/reminders.hpp"

#include <doctest/doctest.h>

#include <vector>

namespace clushible::rollout {

TEST_CASE("the same trouble is told less and less often, and new trouble at once") {
  constexpr std::int64_t minute = 60'000;
  Reminder reminder;
  std::vector<std::int64_t> hours;
  for (std::int64_t pass = 0; pass < 6000; ++pass) {
    if (reminder.is_due("pid " + std::to_string(pass), pass * minute)) hours.push_back(pass / 60);
  }
  CHECK(hours == std::vector<std::int64_t>{0, 1, 3, 7, 15, 31, 55, 79});
  CHECK(reminder.is_due("no runner", 6000 * minute));
  CHECK(reminder.is_due("no runner", 0));  // the clock has been set back
}

}  // namespace clushible::rollout
