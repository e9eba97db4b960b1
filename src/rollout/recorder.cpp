#include "clushible/rollout/recorder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "clushible/base/error.hpp"
#include "clushible/journal/summary.hpp"
#include "clushible/report/formats.hpp"

namespace clushible::rollout {

Recorder::Recorder(const config::Settings& settings, Warn warn)
    : store_(settings.journal),
      readers_(store_.readers()),
      warn_(std::move(warn)),
      is_kept_(settings.journal.is_kept) {
  const auto& path = settings.report.events;
  if (path.empty()) return;
  if (path != "-") {
    events_file_ =
        sys::Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!events_file_) {
      throw base::Error("cannot write events to '{}': {}", path, sys::last_error());
    }
  }
  events_.emplace(events_file_ ? events_file_.get() : STDOUT_FILENO, std::size_t{64} << 20);
}

void Recorder::add(const events::Event& event, const state::RunState& state) {
  const bool first = std::holds_alternative<events::RunStarted>(event.what);
  // `clushible facts` writes no journal, or it would become the latest run for `retry` and `@last`.
  if (first && is_kept_ && !journal_ && state.run().facts.empty()) {
    journal_.emplace(store_.journal_of(state.run().id), readers_);
  }
  if (journal_) journal_->append(event);
  if (events_ && !events_failed_) events_->add(report::event_line(event, state));
  // The journal must name a host before any task can run on it.
  if (first || std::holds_alternative<events::AttemptStarted>(event.what)) flush();
}

void Recorder::flush() {
  if (journal_) journal_->flush();
  if (events_) events_->offer();
  report_failures();
}

void Recorder::finish(const state::RunState& state) {
  if (journal_) journal_->sync();
  if (events_) events_->drain();
  report_failures();
  if (journal_ && whole()) journal::save_summary(journal_->path(), state);
  journal_.reset();
}

void Recorder::report_failures() {
  if (journal_ && !journal_->failure().empty() && !std::exchange(journal_failed_, true)) {
    warn_(fmt::format(
        "cannot write the journal '{}': {}; the run goes on, but 'show' and 'retry' will not know "
        "how it ended",
        journal_->path().string(), journal_->failure()));
  }
  if (events_ && !events_->failure().empty() && !std::exchange(events_failed_, true)) {
    warn_(fmt::format("--events stops here: {}", events_->failure()));
  }
}

}  // namespace clushible::rollout
