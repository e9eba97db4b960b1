// The days and hours of one maintenance window, read from its text.
#pragma once

#include <bitset>
#include <ctime>

#include "clushible/windows/options.hpp"

namespace clushible::windows {

class WeeklyHours {
 public:
  explicit WeeklyHours(const WindowRule& rule);  // throws `base::Error`
  bool contains(const std::tm& clock) const;

 private:
  static constexpr int day = 24 * 60, week = 7 * day;
  std::bitset<week> minutes_;  // from Sunday 00:00
};

}  // namespace clushible::windows
