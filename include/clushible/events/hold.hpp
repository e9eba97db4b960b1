// Hosts that an admin keeps all runs off, as while they are repaired.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clushible::events {

struct Hold {
  std::vector<std::string> hosts;  // sorted
  std::string by, reason;
  std::int64_t since_ms = 0, until_ms = 0;  // the second is zero if it lasts until its release
};

// "held by ann since 2026-01-02 03:04 UTC until it is released: bad memory"
std::string describe(const Hold& hold);

// Null if the host is free.
const Hold* hold_of(const std::vector<Hold>& holds, const std::string& host);

}  // namespace clushible::events
