// The site's maintenance windows.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clushible::windows {

enum class OutsideWindow : std::uint8_t { fail, skip, run };

// An entry of [[window]], as it was written.
struct WindowRule {
  std::string days;       // "mon-fri,sun"; empty: every day
  std::string hours;      // "22:00-06:00"; empty: all day
  std::string time_zone;  // "America/Denver"; empty: this machine's
};

struct Options {
  std::vector<WindowRule> rules;
  OutsideWindow outside = OutsideWindow::fail;
};

}  // namespace clushible::windows
