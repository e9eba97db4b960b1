#include "clushible/windows/windows.hpp"

#include <absl/time/time.h>

#include <algorithm>
#include <tuple>

#include "clushible/base/error.hpp"
#include "weekly_hours.hpp"

namespace clushible::windows {
namespace {

// Long enough to see a weekly window again after a clock change has skipped it.
constexpr std::time_t horizon = std::time_t{22} * 24 * 3600;

absl::TimeZone zone_named(const std::string& name) {
  absl::TimeZone zone;  // it stays UTC on a machine that names no zone
  // A window without a zone follows the machine, not the TZ of whoever starts the run.
  if (!absl::LoadTimeZone(name.empty() ? "/etc/localtime" : name, &zone) && !name.empty()) {
    throw base::Error(
        "time zone '{}' is not in this machine's tzdata; write it like 'America/Denver'", name);
  }
  return zone;
}

}  // namespace

void check(const WindowRule& rule) {
  std::ignore = WeeklyHours(rule);
  zone_named(rule.time_zone);
}

Windows::Windows(const std::vector<WindowRule>& rules, std::time_t start)
    : restricted_(!rules.empty()) {
  for (const auto& rule : rules) {
    const WeeklyHours hours(rule);
    const absl::TimeZone zone = zone_named(rule.time_zone);
    bool was_open = false;
    for (auto minute = start - start % 60; minute < start + horizon; minute += 60) {
      const absl::Time time = absl::FromTimeT(minute);
      const bool open = hours.contains(absl::ToTM(time, zone));
      if (open && !was_open) {
        spans_.push_back({minute, {}, absl::FormatTime("%a %F %R %Z", time, zone)});
      }
      if (open) spans_.back().until = minute + 60;
      was_open = open;
    }
  }
  std::ranges::sort(spans_, {}, &Span::from);
}

std::optional<std::string> Windows::why_closed(std::time_t now) const {
  if (!restricted_) return std::nullopt;
  const auto next =
      std::ranges::find_if(spans_, [&](const Span& span) { return now < span.until; });
  if (next == spans_.end()) return "no maintenance window is open";
  if (next->from <= now) return std::nullopt;
  return "no maintenance window is open until " + next->opening;
}

}  // namespace clushible::windows
