#include "weekly_hours.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"

namespace clushible::windows {
namespace {

int weekday(std::string_view word) {
  constexpr std::array<std::string_view, 7> names{"sunday",   "monday", "tuesday", "wednesday",
                                                  "thursday", "friday", "saturday"};
  const auto lower = base::lower_case(base::trim(word));
  const auto* const found = std::ranges::find_if(
      names, [&](auto name) { return lower.size() >= 3 && name.starts_with(lower); });
  if (found == names.end()) {
    throw base::Error("'{}' is not a day; write days like 'mon-fri,sun'", base::trim(word));
  }
  return static_cast<int>(found - names.begin());
}

std::vector<int> weekdays(std::string_view text) {
  std::vector<int> days;
  for (const auto range : base::split(text.empty() ? "sun-sat" : text, ',')) {
    const auto dash = range.find('-');
    days.push_back(weekday(range.substr(0, dash)));
    if (dash == std::string_view::npos) continue;
    const int last = weekday(range.substr(dash + 1));
    while (days.back() != last) days.push_back((days.back() + 1) % 7);
  }
  return days;
}

std::optional<int> two_digits(std::string_view text) {
  unsigned value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || text.size() > 2) return std::nullopt;
  return static_cast<int>(value);
}

// "6", "06:30" or "24:00".
std::optional<int> minute_of_day(std::string_view text) {
  const auto parts = base::split(base::trim(text), ':');
  if (parts.empty() || parts.size() > 2) return std::nullopt;
  if (parts.size() == 2 && parts[1].size() != 2) return std::nullopt;
  const auto hour = two_digits(parts[0]);
  const auto minute = parts.size() == 2 ? two_digits(parts[1]) : 0;
  if (!hour || !minute || *minute > 59 || *hour * 60 + *minute > 24 * 60) return std::nullopt;
  return *hour * 60 + *minute;
}

}  // namespace

WeeklyHours::WeeklyHours(const WindowRule& rule) {
  const auto days = weekdays(base::trim(rule.days));
  const auto hours = base::trim(rule.hours);
  for (const auto range : base::split(hours.empty() ? "0-24" : hours, ',')) {
    const auto ends = base::split(range, '-');
    const auto from = ends.size() == 2 ? minute_of_day(ends[0]) : std::nullopt;
    const auto until = ends.size() == 2 ? minute_of_day(ends[1]) : std::nullopt;
    if (!from || !until || *from == day) {
      throw base::Error("'{}' is not a range of hours; write it like '22:00-06:00'",
                        base::trim(range));
    }
    if (*from == *until) {
      throw base::Error("'{}' ends when it starts; a whole day is '00:00-24:00'",
                        base::trim(range));
    }
    const int end = *until > *from ? *until : *until + day;
    for (const int opening_day : days) {
      for (int minute = *from; minute < end; ++minute) {
        minutes_.set(static_cast<std::size_t>((opening_day * day + minute) % week));
      }
    }
  }
}

bool WeeklyHours::contains(const std::tm& clock) const {
  const int minute = clock.tm_wday * day + clock.tm_hour * 60 + clock.tm_min;
  return minutes_.test(static_cast<std::size_t>(minute));
}

}  // namespace clushible::windows
