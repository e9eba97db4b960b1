// Maintenance windows. They follow the wall clock of their zone, so an hour that a clock change
// skips is never open and one that it repeats is open twice. A window that crosses midnight belongs
// to the day on which it opens.
#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <vector>

#include "clushible/windows/options.hpp"

namespace clushible::windows {

// Throws `base::Error` for days, hours or a zone that cannot be understood.
void check(const WindowRule& rule);

// When changes are allowed, over the weeks after `start`. Without rules that is always.
class Windows {
 public:
  Windows(const std::vector<WindowRule>& rules, std::time_t start);

  // Nothing while a window is open, and otherwise a reason that names the next opening.
  std::optional<std::string> why_closed(std::time_t now) const;

 private:
  struct Span {
    std::time_t from = 0, until = 0;
    std::string opening;  // `from` on the window's own clock
  };
  bool restricted_;
  std::vector<Span> spans_;  // sorted by `from`
};

}  // namespace clushible::windows
