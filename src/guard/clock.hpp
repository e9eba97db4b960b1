// Times as the clock of the process's zone shows them.
#pragma once

#include <array>
#include <ctime>
#include <string>

namespace clushible::guard {

inline std::string wall_clock(std::time_t time, const char* format) {
  std::tm fields{};
  ::localtime_r(&time, &fields);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
}

}  // namespace clushible::guard
