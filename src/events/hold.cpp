#include "clushible/events/hold.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clushible/base/clock.hpp"

namespace clushible::events {

std::string describe(const Hold& hold) {
  const auto minute = [](std::int64_t unix_ms) {
    return base::wall_clock(unix_ms / 1000, "%F %R %Z");
  };
  return fmt::format("held by {} since {} until {}: {}", hold.by, minute(hold.since_ms),
                     hold.until_ms == 0 ? "it is released" : minute(hold.until_ms), hold.reason);
}

const Hold* hold_of(const std::vector<Hold>& holds, const std::string& host) {
  const auto found = std::ranges::find_if(
      holds, [&](const Hold& hold) { return std::ranges::binary_search(hold.hosts, host); });
  return found == holds.end() ? nullptr : &*found;
}

}  // namespace clushible::events
