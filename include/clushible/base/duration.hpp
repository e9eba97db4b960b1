// Spans of time, as the program counts them and as people read them.
#pragma once

#include <chrono>
#include <string>

namespace clushible::base {

using Millis = std::chrono::milliseconds;

// "0.4s", "12s", "3m05s", "1h02m".
std::string format_duration(Millis duration);

}  // namespace clushible::base
