#include "clushible/rollout/conclusion.hpp"

#include <unistd.h>

#include <algorithm>
#include <functional>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/journal/history.hpp"
#include "clushible/journal/reader.hpp"
#include "clushible/report/facts.hpp"
#include "clushible/report/formats.hpp"
#include "clushible/rollout/reporting.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::rollout {
namespace {

using config::LogLevel;

void print_report(const config::Settings& settings, Observer& observer, bool is_told) {
  const state::RunState& state = observer.timeline.state();
  if (const auto failure = observer.ansible.drain(); !failure.empty()) {
    const auto* const what = settings.runner.inquiry.raw ? "--raw" : "the callbacks' output";
    observer.log.say(LogLevel::warning, fmt::format("{} left out the rest: {}", what, failure));
  }
  const int fd = report_descriptor(settings);
  const auto layout = layout_for(settings, fd);
  const bool has_trouble = state.exit_status() != 0 && !settings.runner.inquiry.as_ansible;
  std::string text;
  if (settings.view.json && !state.run().facts.empty()) {
    text = report::facts_json(state);
  } else if (!settings.report.quiet || has_trouble || is_told) {
    report::Context context = context_of(settings, observer.timeline);
    context.has_own_status = !settings.runner.inquiry.as_ansible;
    text = report::text(state, context, layout);
  } else if (!state.run().facts.empty()) {
    text = report::facts_text(state, layout);
  }
  if (text.empty()) return;
  if (fd == STDERR_FILENO) return observer.display.print(text);
  try {
    sys::print(text);
  } catch (const base::Error& error) {
    observer.log.say(LogLevel::error, error.what());
  }
}

}  // namespace

report::Context context_of(const config::Settings& settings, const Timeline& timeline) {
  const events::RunStarted& run = timeline.state().run();
  auto context = context_for(settings);
  context.recorded = timeline.recorder().whole() && run.facts.empty();
  if (context.recorded) {
    context.read_journal = [path = timeline.recorder().store().journal_of(run.id)](
                               const auto& sink) { journal::Reader(path).read(sink); };
  }
  return context;
}

void conclude_idle(const config::Settings& settings, Observer& observer,
                   const events::RunStarted& start, const std::string& version) {
  config::Settings metrics = settings;
  std::erase_if(metrics.report.files, std::not_fn(report::needs_history));
  state::RunState idle;
  idle.apply({{}, start});
  idle.apply({{}, events::ProjectListed{version}});
  idle.apply({observer.meter.now(), events::RunEnded{}});
  for (const auto& error : write_reports(metrics, idle, context_of(settings, observer.timeline))) {
    observer.log.say(LogLevel::error, error);
  }
}

int conclude(const config::Settings& settings, Observer& observer, bool is_told) {
  Timeline& timeline = observer.timeline;
  Log& log = observer.log;
  Recorder& recorder = timeline.recorder();
  const state::RunState& state = timeline.state();
  if (!state.started()) {
    observer.meter.suspend();
    return 1;
  }
  if (!state.ended()) {
    timeline.event({std::max(observer.meter.now(), state.elapsed()), events::RunEnded{}});
  }
  // Report files are written first, since a pager may block standard output for ever.
  recorder.finish(state);
  const report::Context context = context_of(settings, timeline);
  const journal::KnownFleet fleet =
      journal::read_fleet(recorder.store(), context.recorded ? &state : nullptr);
  for (const auto& warning : fleet.warnings) log.say(LogLevel::warning, warning);
  if (!fleet.unsaved.empty() && recorder.whole()) {
    log.say(LogLevel::warning,
            fleet.unsaved + "; journals are kept until the state of their hosts is saved");
  }
  const auto errors = write_reports(settings, state, context, &fleet);
  observer.meter.suspend();
  print_report(settings, observer, is_told);
  for (const auto& error : errors) log.say(LogLevel::error, error);
  log.note(state.exit_status() == 0 ? LogLevel::info : LogLevel::error,
           fmt::format("run {} ended with status {}", state.run().id, state.exit_status()));
  if (const auto removed = journal::prune(recorder.store(), settings.journal, &fleet.saved)) {
    log.say(LogLevel::info, fmt::format("pruned {}", base::counted(removed, "old run")));
  }
  observer.display.clear();
  return state.exit_status();
}

}  // namespace clushible::rollout
