// The state of a run: a fold over its events.
//
// Every target has exactly one state at all times, the one it would keep if the run stopped now.
// Any sequence of events is safe to apply, as a damaged journal may give any: one that names an
// unknown host, task or attempt is ignored.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "clushible/events/event.hpp"
#include "clushible/events/names.hpp"
#include "clushible/folding/findings.hpp"

namespace clushible::state {

using events::AttemptId;
using events::HostId;
using events::TaskId;

struct Host {
  events::HostState state = events::HostState::not_run;
  bool started = false;  // it has begun a task in its last attempt
  bool ended = false;
  std::string reason;
  events::Counters counters;
  std::optional<AttemptId> attempt;  // the last one
  std::uint32_t attempts = 0;
  std::uint32_t earlier_changes = 0;  // in the attempts before the last
  std::optional<TaskId> task;         // the current one; kept if it gave no result
  base::Millis began{0};              // its first task
  base::Millis since{0};              // when `task` began, or the last one ended
  base::Millis busy{0};               // spent in finished tasks
  std::uint32_t results = 0;
  std::optional<folding::FindingId> failure;  // the first result that stopped it
  std::vector<TaskId> owed;                   // handlers that were notified and have not run
  std::vector<TaskId> inherited;   // those of them that an earlier attempt or run notified
  std::vector<TaskId> unanswered;  // tasks that notify, once for each start without a result
  std::vector<TaskId> handled;     // handlers that have run
  base::Millis heard{0};           // its latest result or end
  std::string boot;                // the latest that it gave
  bool has_rebooted = false;       // in its last attempt, and not by the playbook

  bool running() const { return started && !ended; }
  // From the start of its first task to its last sign of life.
  base::Millis duration() const { return since - began; }
};

// Counts and times are over all attempts.
struct Task : events::TaskSeen {
  std::array<std::uint32_t, events::all_outcomes.size()> outcomes{};
  std::uint32_t timed = 0;  // results whose start was seen, and that were not skipped
  base::Millis total{0}, longest{0};
  HostId slowest = 0;
  std::string pattern;  // what the names of its results have in common; `shown_name` follows it

  const std::string& label() const { return shown_name.empty() ? name : shown_name; }
  base::Millis mean() const { return timed == 0 ? total : total / timed; }
};

struct Attempt {
  std::string runner;
  std::vector<HostId> hosts;  // less those that moved to another before they started
  base::Millis began{0};
  std::optional<base::Millis> ended;
  std::string fault;
};

struct Runner : events::RunnerJoined {
  bool lost = false;   // and has not come back
  std::string reason;  // why it was last lost, if it ever was
};

class RunState {
 public:
  void apply(const events::Event& event);

  // From now on only these tasks give findings; all do if there are none.
  void focus_on(std::vector<bool> tasks) { focus_ = std::move(tasks); }
  bool in_focus(TaskId task) const;

  const events::RunStarted& run() const { return run_; }
  const std::vector<Host>& hosts() const { return hosts_; }  // by HostId
  const std::vector<Task>& tasks() const { return tasks_; }  // by TaskId
  const std::vector<Attempt>& attempts() const { return attempts_; }
  const std::vector<Runner>& runners() const { return runners_; }
  const std::vector<events::Notice>& notices() const { return notices_; }  // each once
  const folding::Findings& findings() const { return findings_; }
  const std::vector<std::string>& stats() const { return stats_; }  // of each StatsSet
  const events::ProjectListed& project() const { return project_; }
  const events::Digests& files_read() const { return files_read_; }
  bool has_shared_late() const { return has_shared_late_; }
  bool was_project_edited() const { return was_edited_; }
  const events::InputsSeen& inputs() const { return inputs_; }
  // By host name, the latest digest of `events::ValuesShared`.
  const std::map<std::string, std::string>& shared() const { return shared_; }

  bool started() const { return started_; }
  bool ended() const { return ended_; }
  int signal() const { return signal_; }
  base::Millis elapsed() const { return elapsed_; }  // up to the latest event

  events::StateCounts counts() const;
  std::vector<HostId> hosts_in(events::HostState state) const;
  // The hosts that `retry` takes up.
  std::vector<HostId> unfinished() const;
  // The host succeeded, but a handler that an earlier attempt or run notified has not run.
  bool is_still_owed(const Host& host) const;
  // Those that began the playbook, and were stopped before its end without having failed.
  std::vector<HostId> stopped_part_way() const;
  // For each handler that some host still owes, those hosts.
  std::vector<std::pair<TaskId, std::vector<HostId>>> owed_handlers() const;
  // For each task that notifies, the hosts that were cut off in it. It may have made its change.
  std::vector<std::pair<TaskId, std::vector<HostId>>> unanswered_tasks() const;

  const std::string& name(HostId host) const { return run_.targets[host]; }
  std::vector<std::string> names(const std::vector<HostId>& hosts) const;
  std::string folded(const std::vector<HostId>& hosts) const;
  // Empty if the host never reached one.
  std::string_view runner_of(const Host& host) const;
  // For a host that did not succeed: the task that failed, or that gave no result.
  std::optional<TaskId> stopped_at(const Host& host) const;
  // The mean over the hosts that ran to their end; zero if none has.
  std::uint32_t results_per_host() const;

  int exit_status() const;

 private:
  void on(const events::RunStarted& event);
  void on(const events::Notice& event);
  void on(const events::RunnerJoined& event);
  void on(const events::RunnerLost& event);
  void on(const events::AttemptStarted& event);
  void on(const events::HostsAdopted& event);
  void on(const events::AttemptEnded& event);
  void on(const events::TaskSeen& event);
  void on(const events::TaskStarted& event);
  void on(const events::TaskFinished& event);
  void on(const events::HandlerNotified& event);
  void on(const events::HostEnded& event);
  void on(const events::StatsSet& event);
  void on(const events::RunEnded& event);
  void on(const events::ProjectListed& event);
  void on(const events::BootSeen& event);
  void on(const events::HostRebooted& event);
  void on(const events::FilesRead& event);
  void on(const events::HostsAdded& event);
  void on(const events::InputsSeen& event) { inputs_ = event; }
  void on(const events::ValuesShared& event);
  void on(const events::ProjectEdited& /*unused*/) { was_edited_ = true; }

  bool knows(HostId host, TaskId task) const;
  Runner& runner_named(const std::string& name);
  void mark_started(Host& host) const;

  events::RunStarted run_;
  std::vector<Host> hosts_;
  std::vector<Task> tasks_;
  std::vector<Attempt> attempts_;
  std::vector<Runner> runners_;
  std::vector<events::Notice> notices_;
  std::vector<std::string> stats_;
  events::ProjectListed project_;
  events::InputsSeen inputs_;
  events::Digests files_read_;
  std::map<std::string, std::string> shared_;
  bool was_edited_ = false, has_shared_late_ = false;
  folding::Findings findings_;
  std::vector<bool> focus_;  // by TaskId
  base::Millis elapsed_{0};
  bool started_ = false, ended_ = false, command_failed_ = false;
  int signal_ = 0;
};

}  // namespace clushible::state
