#include "clushible/rollout/log.hpp"

#include <unistd.h>

#include <array>

#include "clushible/base/overloaded.hpp"
#include "clushible/base/text.hpp"
#include "clushible/rollout/reminders.hpp"
#include "clushible/rollout/reporting.hpp"

namespace clushible::rollout {

using config::LogLevel;

Log::Log(const config::Settings& settings, progress::Display& display)
    : display_(display),
      paint_(paint_for(settings, STDERR_FILENO)),
      file_(settings.logging.file),
      level_(settings.log_level),
      verbose_(settings.verbose),
      is_quiet_(settings.report.quiet),
      is_ansible_(settings.runner.inquiry.as_ansible),
      holds_back_(is_cron_pass(settings)) {}

void Log::announce(const events::Event& event) {
  const auto on_start = [&](const events::RunStarted& run) {
    say(LogLevel::info, fmt::format("run {} by {} on {}: {}", run.id, run.user,
                                    base::counted(run.targets.size(), "host"), run.summary));
    holds_back_ = false;
    if (!held_back_.empty()) display_.print(std::exchange(held_back_, {}));
  };
  const auto on_notice = [&](const events::Notice& notice) {
    // Under --quiet it appears only in the report. In Ansible's place, the callbacks have its own.
    const bool shown = is_ansible_ ? !notice.text.starts_with("Ansible: ") : !is_quiet_;
    tell(notice.warning ? LogLevel::warning : LogLevel::info, notice.text,
         shown && level_ <= LogLevel::warning);
  };
  const auto on_joined = [&](const events::RunnerJoined& runner) {
    say(LogLevel::info,
        fmt::format("runner {}: Ansible {}, {}, {}", runner.runner, runner.ansible,
                    base::counted(runner.cores, "core"), base::counted(runner.forks, "fork")));
  };
  const auto on_lost = [&](const events::RunnerLost& runner) {
    say(LogLevel::warning, fmt::format("runner {}: {}", runner.runner, runner.reason));
  };
  std::visit(base::Overloaded{on_start, on_notice, on_joined, on_lost, [](const auto&) {}},
             event.what);
}

void Log::say(LogLevel level, std::string_view text) {
  const bool asked = verbose_ >= (level == LogLevel::debug ? 2U : 1U);
  const bool silenced = is_quiet_ && level < LogLevel::warning;
  tell(level, text, asked || (level >= level_ && !silenced));
}

void Log::tell(LogLevel level, std::string_view text, bool shown) {
  constexpr std::array names{"DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"};
  if (level >= level_) file_.write(names.at(static_cast<std::size_t>(level)), text);
  const auto show = [&](bool warning, std::string_view words) {
    const auto line =
        fmt::format("clushible: {}{}\n", warning ? paint_(base::Tone::magenta, "warning: ") : "",
                    base::printable(words));
    if (holds_back_) {
      held_back_ += line;
    } else {
      display_.print(line);
    }
  };
  if (shown) show(level == LogLevel::warning, text);
  if (const auto& failure = file_.failure(); failure && !std::exchange(has_failed_, true)) {
    show(true, *failure);
  }
}

}  // namespace clushible::rollout
