// All that happens in a run is an event. The journal stores events, the run's state is a fold over
// them, and progress, reports and history are functions of that state.
//
// Events hold no secret: vault values, and what `no_log` or `diff: false` hides, are removed on the
// runner. Their text comes from users and nodes, and is made safe where it is shown.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "clushible/base/duration.hpp"

namespace clushible::events {

using HostId = std::uint32_t;     // an index into RunStarted::targets
using TaskId = std::uint32_t;     // counted from 0 in the order of TaskSeen
using AttemptId = std::uint32_t;  // counted from 0 in the order of AttemptStarted

enum class HostState : std::uint8_t {
  ok,
  changed,
  unmatched,
  failed,
  timed_out,
  lost,
  not_run,
  locked,
  unreachable,
};

// How one task ended on one host.
enum class Outcome : std::uint8_t {
  ok,
  changed,
  skipped,
  failed,
  rescued,  // failed inside a block with a rescue
  ignored,  // failed or unreachable under ignore_errors or ignore_unreachable
  unreachable,
  timed_out,
};

// The counters of Ansible's own recap.
struct Counters {
  std::uint32_t ok = 0, changed = 0, unreachable = 0, failed = 0, skipped = 0, rescued = 0,
                ignored = 0;
  bool operator==(const Counters&) const = default;
};

// The fields of `RunStarted` with these names, as `retry` and `apply` need them: with the values of
// -e, and with digests from which a password could be guessed.
struct Repeatable {
  std::vector<std::string> replay;
  std::string options;
  std::vector<std::string> environment;
  bool operator==(const Repeatable&) const = default;
};

// The first event of every run.
struct RunStarted {
  std::string id;            // sorts by start time, such as 20260102-030405-ab12
  std::int64_t unix_ms = 0;  // when the run began; events count from here
  std::string user;          // the person, also through sudo
  bool unattended = false;   // started by cron or a timer
  std::string cluster;       // empty without named clusters
  std::string controller;    // this machine's name
  std::int64_t pid = 0;
  // The working directory, and flags that give the same settings, less the targets.
  std::string directory;
  std::vector<std::string> replay;
  std::string summary;  // the command as it may be shown, with `-e` values left out
  std::string playbook;
  std::string commit;  // the project's git commit, if it has one
  std::string split;   // the mode, as `schedule::json_name_of` spells it
  bool check = false;
  // What the exit status depends on besides the states.
  bool fail_on_change = false;
  bool skip_locked = false;
  std::uint32_t tolerated_unreachable = 0;
  std::vector<std::string> targets;
  std::uint32_t tasks = 0;               // about how many a target has, from reading the playbook
  std::string options;                   // a digest of those that can change what the playbook does
  std::vector<std::string> environment;  // NAME=DIGEST of each variable that was forwarded
  bool tied = false;                     // hosts need others to be worked on in the same pass
  std::string module;                    // the one that ran in place of a playbook, if any
  std::vector<std::string> facts;        // those that `clushible facts` asks for
  // Whether secrets are left out of `replay`, `options` and `environment`. `whole` then has those
  // three as they were. It is no field of the event: it goes to a file that only the owner reads.
  bool withholds = false;
  Repeatable whole;
  // The hosts that the targets are a part of, less the targets; empty if no host reads another.
  std::vector<std::string> bystanders;
  // If the clock has been set back: what must be added to its times to put them after all earlier.
  std::int64_t skew_ms = 0;
  bool edited = false;  // the project has changes that `commit` lacks
  // Under --transport git: the name of the commit, and how many canaries were asked for.
  std::string ref;
  std::uint32_t canary = 0;
  bool converges = false;  // its first pass only checks
  bool retries = false;    // it is the `retry` of another
};

// Something that the user should know, about the run as a whole.
struct Notice {
  bool warning = false;
  std::string text;
};

// A runner passed its probe, for the first time or after it was lost.
struct RunnerJoined {
  std::string runner;
  std::string ansible;  // its version
  std::uint32_t cores = 0;
  std::uint32_t forks = 0;  // hosts that it may have in flight
};

// A runner could not be used, or stopped answering.
struct RunnerLost {
  std::string runner;
  std::string reason;
};

// Hosts go to a process on a runner. A host that had ended before starts afresh: its state,
// counters and results are those of its last attempt, but handlers stay owed until they have run.
struct AttemptStarted {
  AttemptId attempt = 0;
  std::string runner;
  std::vector<HostId> hosts;
};

// A running attempt takes over hosts that a lost one never started.
struct HostsAdopted {
  AttemptId attempt = 0;
  std::vector<HostId> hosts;
};

struct AttemptEnded {
  AttemptId attempt = 0;
  std::string fault;  // empty if Ansible came to its recap
};

// Comes before the first use of `task`.
struct TaskSeen {
  TaskId task = 0;
  std::string name;  // with its role; a template in it is left as written
  std::string path;  // file:line
  std::string action;
  std::string play;
  bool handler = false;
  bool notifies = false;   // a handler, if it changes something
  std::string shown_name;  // filled in, for the first host; empty if it is shown as written

  // Equal for one task in every batch, however each has numbered it.
  auto identity() const { return std::tie(name, path, play, handler); }
};

struct TaskStarted {
  HostId host = 0;
  TaskId task = 0;
};

// One item of a loop that changed, failed or printed something.
struct Item {
  std::string label;
  Outcome outcome = Outcome::ok;
  std::string message;
  bool operator==(const Item&) const = default;
};

// A result's text. It is empty for most results. Long text is cut, and marked so.
struct Detail {
  std::string message;  // why it failed, or what `debug` printed
  std::string diff;     // unified, with its --- and +++ lines
  std::vector<std::string> warnings;
  std::vector<Item> items;
  std::string shown_name;  // the task's, filled in for this host; empty if it is shown as written
  std::string result;      // the whole result as JSON, if --keep-results covers it
  bool operator==(const Detail&) const = default;
};

struct TaskFinished {
  HostId host = 0;
  TaskId task = 0;
  Outcome outcome = Outcome::ok;
  Detail detail;
};

// The handler was notified on this host. It is "owed" until a TaskFinished for it arrives.
struct HandlerNotified {
  HostId host = 0;
  TaskId handler = 0;
};

// The host's final state, unless a later attempt retries it. A target that never gets this event is
// `lost` if it started a task and `not_run` if not.
struct HostEnded {
  HostId host = 0;
  HostState state = HostState::ok;
  std::string reason;    // for states that no task result explains
  bool counted = false;  // whether `counters` is Ansible's; if not, the results seen are counted
  Counters counters;
};

// What `set_stats` gathered, as a JSON object in Ansible's layout: by host name, and `_run`.
struct StatsSet {
  std::string json;
};

// The last event of a run whose controller lived to the end.
struct RunEnded {
  int signal = 0;               // the signal that interrupted it, if any
  bool command_failed = false;  // one that runs before or after a wave
};

using Digests = std::map<std::string, std::string>;  // of files, by name

// The files that can change what the playbook does, as a runner saw them at its start. Only the
// first of these events counts.
struct ProjectListed {
  std::string version;  // a digest of the listing
  std::string listing;  // a line for each file: its digest, a space and its path; only in a check
  Digests known;        // `runner::Options::known_files` as they are now; it is not stored
};

// Files outside the usual folders that Ansible has looked for. In a listing, such a file's digest
// begins with `is_learnt`.
struct FilesRead {
  Digests files;  // or "-" if it is missing, or `is_output` if the playbook itself writes the file
  static constexpr std::string_view is_output = "!", is_learnt = "~";
};

// The host's /proc/sys/kernel/random/boot_id, as a probe read it.
struct BootSeen {
  HostId host = 0;
  std::string boot;
};

// What the targets' results depend on, beside the options.
struct InputsSeen {
  std::string whole;  // a digest of the names of targets and bystanders, if hosts read each other
  // The project's version without `host_vars`, and that of each target's own `host_vars`. Both are
  // empty if a host may read another's.
  std::string common;
  std::vector<std::string> own;
};

// What other hosts may read of these has changed since the state of hosts last had it.
struct ValuesShared {
  std::vector<std::string> names;
  std::vector<std::string> digests;  // or `is_down`, or `is_absent` if it dropped out otherwise
  static constexpr std::string_view is_down = "down", is_absent = "absent";
  bool is_late = false;  // an earlier pass of this run has read other values
};

// Files of the project's version were edited during the run, so hosts may have any version.
struct ProjectEdited {
  std::vector<std::string> files;
};

// Between two of its tasks, and not by the playbook. It may have lost what the earlier ones did.
struct HostRebooted {
  HostId host = 0;
};

// Hosts that the playbook has added to the inventory become further targets.
struct HostsAdded {
  std::vector<std::string> names;
};

struct Event {
  base::Millis at{0};  // since RunStarted::unix_ms, by the controller's steady clock
  std::variant<RunStarted, Notice, RunnerJoined, RunnerLost, AttemptStarted, HostsAdopted,
               AttemptEnded, TaskSeen, TaskStarted, TaskFinished, HandlerNotified, HostEnded,
               StatsSet, RunEnded, ProjectListed, BootSeen, InputsSeen, ValuesShared, ProjectEdited,
               HostRebooted, FilesRead, HostsAdded>
      what;
};

}  // namespace clushible::events
