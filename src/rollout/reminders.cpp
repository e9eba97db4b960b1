#include "clushible/rollout/reminders.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "clushible/base/clock.hpp"
#include "clushible/base/digest.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/journal/notes.hpp"
#include "clushible/sys/descriptor.hpp"

namespace clushible::rollout {

bool is_cron_pass(const config::Settings& settings) {
  return settings.rollout.stale && settings.report.quiet && settings.verbose == 0 &&
         !settings.partition_only && !settings.dry_run &&
         journal::this_person(settings.cluster).unattended;
}

bool Reminder::is_due(std::string text, std::int64_t now_ms) {
  constexpr std::int64_t hour = 3'600'000;
  std::erase_if(text, [](char letter) { return letter >= '0' && letter <= '9'; });
  const bool is_known = trouble == base::digest(text);
  if (is_known && now_ms >= told_ms && now_ms - pause_ms < told_ms) return false;
  *this = {base::digest(text), now_ms, is_known ? 2 * std::min(pause_ms, 12 * hour) : hour};
  return true;
}

void remind(const config::Settings& settings, const std::string& lines) {
  const journal::Store store(settings.journal);
  const auto subject =
      fmt::format("trouble of {} with {} in {}", ::geteuid(),
                  config::display_command(settings.line), settings.runner.project_dir);
  if (lines.empty()) return journal::write_note(store, subject, "");
  Reminder it;
  std::istringstream(journal::read_note(store, subject)) >> it.trouble >> it.told_ms >> it.pause_ms;
  if (it.pause_ms < 0) it = {};
  if (!it.is_due(lines, base::unix_ms_now())) return;
  sys::write_all(STDERR_FILENO, lines);
  journal::write_note(store, subject,
                      fmt::format("{} {} {}\n", it.trouble, it.told_ms, it.pause_ms));
}

}  // namespace clushible::rollout
