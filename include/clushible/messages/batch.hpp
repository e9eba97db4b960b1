// What a batch and the scheduler say; docs/internals/architecture.md defines the terms. A
// parcel is a pickle of Ansible's values: the controller forwards it unread, and it reaches neither
// the journal nor a report.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "clushible/events/event.hpp"
#include "clushible/messages/split.hpp"

namespace clushible::messages {

using events::HostId;

// A task's position in one unsplit run, starting with the round. Keys compare lexicographically.
using Key = std::vector<std::int32_t>;
// A host's index in the host order of its round.
using Position = std::uint32_t;

// A host with its bits: 1 failed, 2 unreachable, 4 has left the play.
using HostStatus = std::pair<HostId, std::uint8_t>;
constexpr std::uint8_t status_gone = 2 | 4;

// A batch asks for `count` more hosts. It starts only those that it is granted, so the scheduler
// can move all others to another batch at any time.
struct Claim {
  std::uint32_t round = 0;  // a play, or one `serial` batch of it
  std::uint32_t count = 0;
  bool closing = false;                      // its hosts wait at a gate until the last grant
  std::optional<std::vector<HostId>> hosts;  // of the whole round, in a batch's first claim on it
};

// A batch's host counts after a step under any_errors_fatal or max_fail_percentage.
struct Tally {
  std::uint32_t failed = 0, failed_if_exceeded = 0, left = 0;
  bool breaks = false;
  std::uint32_t size = 0;  // of the round
  std::optional<double> percentage;
};

// A batch has reached a meeting: all its hosts wait at `key`, or at a later one.
struct Arrival {
  Key key;
  std::vector<HostStatus> statuses;  // changed since its last arrival
  std::string effects;               // a parcel
  std::uint32_t count = 0;           // of hosts at the step, or of results after it

  // Before a step.
  std::optional<Position> once;  // the first host for which the task runs once
  bool fatal = false;
  std::uint32_t throttle = 0;
  std::vector<std::pair<Position, HostId>> queue;  // under a throttle

  // After it.
  bool ends_step = false, troubled = false, flushes = false;
  std::vector<std::pair<Position, std::string>> files;  // included files, with their first host
  std::optional<Tally> tally;

  // Set before a step that must not run if hosts have been lost: the cause, with file and line.
  std::string reads;  // its task reads other hosts, or who is in the play
  std::string limit;  // a failure limit applies
};

// All hosts of a batch have finished every task before `key`. It holds only if the batch has been
// granted no further hosts meanwhile.
struct Reached {
  Key key;
  std::uint32_t granted = 0;
};

// A host has finished a throttled task, so another may start it.
struct Turned {
  HostId host = 0;
};

// `recovered`: the host finished, and Ansible counted a failure but has since cleared it.
enum class Ending : std::uint8_t { finished, unmatched, stopped, timed_out, lost, recovered };

struct Done {
  HostId host = 0;
  Ending ending = Ending::finished;
  std::string reason;
  events::Counters counters;
};

// A batch's final message. It names the hosts that it did not run and that no batch needs to run.
struct Recap {
  std::vector<HostId> unmatched;
  std::vector<HostId> spared;  // by end_play
  std::string stats;
  std::uint32_t status = 0;  // with which its ansible-playbook would exit
};

// An error that ends a whole run of ansible-playbook.
struct Abort {
  std::string reason;
  std::uint32_t status = 1;  // Ansible's
};

// Why the batch's process is about to end without a recap.
struct Fault {
  std::string reason;
};

// The batch's process has ended.
struct Closed {};

using Report = std::variant<Claim, Arrival, Reached, Turned, Done, Recap, Abort, Fault, Closed>;

// How the site's callbacks get the results of all batches.
enum class Stream : std::uint8_t {
  none,  // it has no callbacks
  live,  // each task's, once all hosts have finished the one before
  held,  // at the end, since later batches may begin the playbook again
};
constexpr auto stream_names = std::to_array<std::string_view>({"", "live", "held"});

struct Start {
  Split split = Split::none;
  std::uint32_t pass = 0;
  std::uint32_t forks = 0;
  std::vector<HostId> limit;
  std::uint32_t sure_forks = 0;  // always usable; the rest only while the runner has idle cores
  // Of the limit, those that are only read; of these, those that are down.
  std::vector<HostId> bystanders, down;
  std::vector<HostId> leaders;  // on which `run_once` tasks are expected
  bool remembers = false;       // the run may have several passes, which must share such a result
  bool meets = false;
  // All runners, this one, and the one that is localhost. The last may be none of them.
  std::vector<std::string> runners;
  std::string runner, home;
  std::string surveyor;  // whose files the others' must equal: the home runner, unless it was late
  std::string view;      // from its survey
  std::vector<HostId> kept;  // placement rules keep these from the home runner
  Stream stream = Stream::none;
};

struct Grant {
  std::vector<HostId> hosts;
  bool last = false;
  std::vector<std::pair<HostId, events::TaskSeen>> owed;  // from earlier attempts; see owed.hpp
};

struct Verdict {
  bool exceeded = false;  // max_fail_percentage
  bool breaks = false;    // no later play runs
  bool stops = false;     // and this round ends here
  bool operator==(const Verdict&) const = default;
};

// Goes to every batch once all have arrived, for the lowest key among them.
struct Release {
  Key key;
  std::vector<HostStatus> statuses;
  std::vector<std::string> effects;
  std::uint32_t count = 0;
  std::optional<Position> last;  // hosts after this position skip the task
  bool throttled = false, flushes = false;
  bool fatal = false;  // after a step: a failure in it fails every host
  std::vector<std::string> files;
  Verdict verdict;
};

// All hosts of the pass have finished every task before `key`. It holds until the next release.
struct Mark {
  Key key;
};

struct Turn {
  HostId host = 0;
};

// Start no more tasks.
struct Halt {
  bool runs_always = false;  // except for the `always` of blocks that hosts have entered
};

using Order = std::variant<Start, Grant, Release, Mark, Turn, Halt>;

}  // namespace clushible::messages
