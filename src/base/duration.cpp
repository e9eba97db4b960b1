#include "clushible/base/duration.hpp"

#include <fmt/core.h>

namespace clushible::base {

std::string format_duration(Millis duration) {
  const auto seconds = duration.count() / 1000;
  if (seconds < 10) return fmt::format("{}.{}s", seconds, duration.count() % 1000 / 100);
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  return fmt::format("{}h{:02}m", seconds / 3600, seconds % 3600 / 60);
}

}  // namespace clushible::base
