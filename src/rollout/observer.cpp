#include "clushible/rollout/observer.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <functional>

#include "clushible/base/error.hpp"
#include "clushible/base/overloaded.hpp"
#include "clushible/base/text.hpp"
#include "clushible/journal/history.hpp"
#include "clushible/journal/reader.hpp"
#include "clushible/report/facts.hpp"
#include "clushible/report/formats.hpp"
#include "clushible/rollout/reminders.hpp"
#include "clushible/rollout/reporting.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::rollout {
namespace {

using config::LogLevel;

constexpr base::Millis first_plain_line{10'000};
constexpr base::Millis longest_silence{300'000};

const config::Settings& with_reports_checked(const config::Settings& settings) {
  for (const auto& file : settings.report.files) report::check_file(file);
  return settings;
}

// Standard output is taken if the events go there.
int report_descriptor(const config::Settings& settings) {
  return settings.report.events == "-" ? STDERR_FILENO : STDOUT_FILENO;
}

}  // namespace

Observer::Observer(const config::Settings& settings)
    : settings_(with_reports_checked(settings)),
      display_(STDERR_FILENO),
      paint_(paint_for(settings, STDERR_FILENO)),
      log_(settings.logging.file),
      recorder_(settings, [this](const std::string& text) { say(LogLevel::warning, text); }),
      raw_(report_descriptor(settings)),
      next_shown_(display_.terminal() ? base::Millis{0} : first_plain_line),
      holds_back_(is_cron_pass(settings)) {}

void Observer::event(const events::Event& event) {
  announce(event);
  if (state_.started()) return record(event);
  if (!std::holds_alternative<events::RunStarted>(event.what)) return early_.push_back(event);
  holds_back_ = false;
  if (!held_back_.empty()) display_.print(std::exchange(held_back_, {}));
  record(event);
  for (const auto& early : std::exchange(early_, {})) record({event.at, early.what});
  moment_.expected_results = journal::expected_results(store(), state_.run());
}

void Observer::record(const events::Event& event) {
  state_.apply(event);
  recorder_.add(event, state_);
  if (listener_) listener_(event);
}

void Observer::announce(const events::Event& event) {
  const auto on_start = [&](const events::RunStarted& run) {
    say(LogLevel::info, fmt::format("run {} by {} on {}: {}", run.id, run.user,
                                    base::counted(run.targets.size(), "host"), run.summary));
  };
  const auto on_notice = [&](const events::Notice& notice) {
    if (std::ranges::count(state_.notices(), notice.text, &events::Notice::text) > 0) return;
    for (const auto& early : early_) {
      const auto* said = std::get_if<events::Notice>(&early.what);
      if (said != nullptr && said->text == notice.text) return;
    }
    // Under --quiet it appears only in the report, if one is printed.
    tell(notice.warning ? LogLevel::warning : LogLevel::info, notice.text,
         !settings_.report.quiet && settings_.log_level <= LogLevel::warning);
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

void Observer::tick(base::Millis now) {
  moment_.now = now;
  recorder_.flush();
  if (settings_.runner.inquiry.raw) {
    raw_.writer().offer();
    return;
  }
  const auto window = display_.window();
  if (!state_.started() || suspended_ || settings_.report.quiet || now < next_shown_) return;
  if (!display_.terminal()) {
    display_.print(fmt::format("clushible: {}\n", progress::plain_line(state_, moment_)));
    next_shown_ = now + std::clamp(now / 2, 2 * first_plain_line, longest_silence);
  } else if (window) {
    // However large the fleet, drawing gets a twentieth of the time.
    const auto began = std::chrono::steady_clock::now();
    display_.draw(progress::frame(state_, moment_, *window, paint_));
    const auto took = std::chrono::steady_clock::now() - began;
    next_shown_ = now + std::chrono::duration_cast<base::Millis>(20 * took);
  }
}

void Observer::say(LogLevel level, std::string_view text) {
  const bool asked = settings_.verbose >= (level == LogLevel::debug ? 2U : 1U);
  const bool silenced = settings_.report.quiet && level < LogLevel::warning;
  tell(level, text, asked || (level >= settings_.log_level && !silenced));
}

void Observer::relay(std::string_view line) {
  tell(LogLevel::info, line, !settings_.report.quiet);
}

void Observer::tell(LogLevel level, std::string_view text, bool shown) {
  constexpr std::array names{"DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"};
  if (level >= settings_.log_level) log_.write(names.at(static_cast<std::size_t>(level)), text);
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
  if (const auto& failure = log_.failure(); failure && !std::exchange(log_failed_, true)) {
    show(true, *failure);
  }
}

void Observer::suspend() {
  suspended_ = true;
  display_.clear();
}

void Observer::show_running() {
  std::string text;
  for (const auto& line :
       progress::running_lines(state_, std::max(moment_.now, state_.elapsed()))) {
    text += fmt::format("  {}\n", line);
  }
  display_.print(text.empty() ? "clushible: no host is running\n"
                              : "clushible: still running:\n" + text);
}

report::Context Observer::context() const {
  auto context = context_for(settings_);
  context.recorded = recorder_.whole() && state_.run().facts.empty();
  if (context.recorded) {
    context.read_journal = [path = store().journal_of(state_.run().id)](const auto& sink) {
      journal::Reader(path).read(sink);
    };
  }
  return context;
}

void Observer::print_report() {
  raw_.writer().drain();
  if (const auto& failure = raw_.writer().failure(); !failure.empty()) {
    say(LogLevel::warning, fmt::format("--raw left out the rest: {}", failure));
  }
  const int fd = report_descriptor(settings_);
  const auto layout = layout_for(settings_, fd);
  std::string text;
  if (settings_.view.json && !state_.run().facts.empty()) {
    text = report::facts_json(state_);
  } else if (!settings_.report.quiet || state_.exit_status() != 0) {
    text = report::text(state_, context(), layout);
  } else if (!state_.run().facts.empty()) {
    text = report::facts_text(state_, layout);
  }
  if (text.empty()) return;
  if (fd == STDERR_FILENO) return display_.print(text);
  try {
    sys::print(text);
  } catch (const base::Error& error) {
    say(LogLevel::error, error.what());
  }
}

void Observer::finish_idle(const events::RunStarted& start, const std::string& version) {
  config::Settings metrics = settings_;
  std::erase_if(metrics.report.files, std::not_fn(report::needs_history));
  state::RunState idle;
  idle.apply({{}, start});
  idle.apply({{}, events::ProjectListed{version}});
  idle.apply({moment_.now, events::RunEnded{}});
  for (const auto& error : write_reports(metrics, idle, context())) say(LogLevel::error, error);
}

int Observer::finish() {
  if (!state_.started()) {
    suspend();
    return 1;
  }
  if (!state_.ended()) record({std::max(moment_.now, state_.elapsed()), events::RunEnded{}});
  // Report files are written first, since a pager may block standard output for ever.
  recorder_.finish(state_);
  const journal::KnownFleet fleet =
      journal::read_fleet(store(), context().recorded ? &state_ : nullptr);
  for (const auto& warning : fleet.warnings) say(LogLevel::warning, warning);
  if (!fleet.unsaved.empty() && recorder_.whole()) {
    say(LogLevel::warning,
        fleet.unsaved + "; journals are kept until the state of their hosts is saved");
  }
  const auto errors = write_reports(settings_, state_, context(), &fleet);
  suspend();
  print_report();
  for (const auto& error : errors) say(LogLevel::error, error);
  tell(state_.exit_status() == 0 ? LogLevel::info : LogLevel::error,
       fmt::format("run {} ended with status {}", state_.run().id, state_.exit_status()), false);
  if (const auto removed = journal::prune(store(), settings_.journal, &fleet.saved); removed > 0) {
    say(LogLevel::info, fmt::format("pruned {}", base::counted(removed, "old run")));
  }
  display_.clear();
  return state_.exit_status();
}

}  // namespace clushible::rollout
