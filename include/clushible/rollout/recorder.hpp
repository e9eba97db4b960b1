// Keeps a run's events: in its journal, and in the stream of --events.
//
// Neither can stop a run. What goes wrong with one is told once, through `warn`.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "clushible/config/settings.hpp"
#include "clushible/journal/store.hpp"
#include "clushible/journal/writer.hpp"
#include "clushible/progress/nonblocking_writer.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::rollout {

class Recorder {
 public:
  using Warn = std::function<void(const std::string&)>;

  // Throws `base::Error` if the file of --events cannot be opened, or the journal's group is
  // wrong.
  Recorder(const config::Settings& settings, Warn warn);

  // `state` has seen the event. The first is RunStarted.
  void add(const events::Event& event, const state::RunState& state);
  void flush();
  // Puts all on disk, and lets go of the journal.
  void finish(const state::RunState& state);

  const journal::Store& store() const { return store_; }
  // Whether the journal holds all that was added.
  bool whole() const { return !journal_failed_; }

 private:
  void report_failures();

  journal::Store store_;
  std::optional<gid_t> readers_;
  Warn warn_;
  bool is_kept_;
  std::optional<journal::Writer> journal_;
  sys::Descriptor events_file_;
  std::optional<progress::NonBlockingWriter> events_;
  bool journal_failed_ = false, events_failed_ = false;
};

}  // namespace clushible::rollout
