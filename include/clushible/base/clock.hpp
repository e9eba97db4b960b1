// Points in time, also as text, in a format of strftime.
#pragma once

#include <cstdint>
#include <ctime>
#include <string>

namespace clushible::base {

std::int64_t unix_ms_now();

// As the clock of the process's zone shows it.
std::string wall_clock(std::time_t time, const char* format);
std::string utc_clock(std::time_t time, const char* format);

}  // namespace clushible::base
