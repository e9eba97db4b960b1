// All that watches a run: its state, journal, progress, diagnostics and reports. It only observes,
// and between the constructor and `finish` it neither throws nor waits for a slow reader.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "clushible/config/settings.hpp"
#include "clushible/logging/log_file.hpp"
#include "clushible/progress/display.hpp"
#include "clushible/report/context.hpp"
#include "clushible/rollout/raw_output.hpp"
#include "clushible/rollout/recorder.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::rollout {

class Observer {
 public:
  // Throws `base::Error` if a report could not be written. `settings` must outlive this.
  explicit Observer(const config::Settings& settings);

  // Notices and lost runners are also printed. Events that come before RunStarted are held back
  // until after it; without a RunStarted there is no journal and no report.
  void event(const events::Event& event);

  // Gets each event that the state has taken.
  void listen(std::function<void(const events::Event&)> listener) {
    listener_ = std::move(listener);
  }

  // A line that a command of the site's has printed. It shows unless the run is quiet.
  void relay(std::string_view line);

  // What a batch's Ansible has printed. It takes the place of the progress display.
  void printed(events::AttemptId attempt, std::string_view runner, std::string_view lines) {
    raw_.add(attempt, runner, lines);
  }

  // Several times a second, with the time as events count it.
  void tick(base::Millis now);

  // Writes out the journal's buffer, so that other runs see it.
  void flush() { recorder_.flush(); }

  // To standard error and the log file. `info` shows with -v, and `debug` with -vv.
  void say(config::LogLevel level, std::string_view text);

  // What a pass of cron has said before any run started, which is then not printed.
  const std::string& held_back() const { return held_back_; }

  // Removes the progress display and keeps it away, as while a question is asked.
  void suspend();
  void resume() { suspended_ = false; }

  // Says who is still running what.
  void show_running();

  const state::RunState& state() const { return state_; }
  const journal::Store& store() const { return recorder_.store(); }
  report::Context context() const;

  // Adds the run to the fleet's state, prints the report, writes the --report files, prunes old
  // runs and returns the exit status.
  int finish();
  // In place of a run, when --stale finds nothing to do: only Prometheus files are written, so
  // that their age shows that cron is alive.
  void finish_idle(const events::RunStarted& start, const std::string& version);

 private:
  void announce(const events::Event& event);
  void record(const events::Event& event);
  void tell(config::LogLevel level, std::string_view text, bool shown);
  void print_report();

  const config::Settings& settings_;
  progress::Display display_;
  base::Paint paint_;
  logging::LogFile log_;
  Recorder recorder_;
  RawOutput raw_;
  state::RunState state_;
  std::function<void(const events::Event&)> listener_;
  std::vector<events::Event> early_;
  progress::Moment moment_;
  base::Millis next_shown_{0};
  bool holds_back_;
  std::string held_back_;
  bool suspended_ = false, log_failed_ = false;
};

}  // namespace clushible::rollout
