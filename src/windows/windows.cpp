#include "clushible/windows/windows.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "clushible/base/clock.hpp"
#include "clushible/base/error.hpp"
#include "weekly_hours.hpp"

namespace clushible::windows {
namespace {

// Long enough to see a weekly window again after a clock change has skipped it.
constexpr std::time_t horizon = std::time_t{22} * 24 * 3600;

// The C library silently treats an unknown zone as UTC.
void check_zone(const std::string& zone) {
  if (zone.empty() || zone == "UTC") return;
  const char* const named = std::getenv("TZDIR");
  const std::filesystem::path database = named != nullptr ? named : "/usr/share/zoneinfo";
  std::string magic(4, ' ');
  std::ifstream(database / zone).read(magic.data(), std::ssize(magic));
  if (magic != "TZif") {
    throw base::Error("time zone '{}' is not in {}; write it like 'America/Denver'", zone,
                      database.string());
  }
}

class ZoneScope {
 public:
  explicit ZoneScope(const std::string& zone) {
    if (const char* const old = std::getenv("TZ")) previous_ = old;
    // A window without a zone follows the machine, not the TZ of whoever starts the run.
    set(zone.empty() ? std::nullopt : std::optional(zone));
  }
  ZoneScope(const ZoneScope&) = delete;
  ZoneScope& operator=(const ZoneScope&) = delete;
  ~ZoneScope() { set(previous_); }

 private:
  static void set(const std::optional<std::string>& zone) {
    zone ? ::setenv("TZ", zone->c_str(), 1) : ::unsetenv("TZ");
    ::tzset();
  }
  std::optional<std::string> previous_;
};

}  // namespace

void check(const WindowRule& rule) {
  std::ignore = WeeklyHours(rule);
  check_zone(rule.time_zone);
}

Windows::Windows(const std::vector<WindowRule>& rules, std::time_t start)
    : restricted_(!rules.empty()) {
  for (const auto& rule : rules) {
    const WeeklyHours hours(rule);
    check_zone(rule.time_zone);
    const ZoneScope zone(rule.time_zone);
    bool was_open = false;
    for (auto minute = start - start % 60; minute < start + horizon; minute += 60) {
      std::tm clock{};
      const bool open = hours.contains(*::localtime_r(&minute, &clock));
      if (open && !was_open) {
        spans_.push_back({minute, {}, base::wall_clock(minute, "%a %F %R %Z")});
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
