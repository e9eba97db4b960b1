// What a batch and the scheduler say to each other. Parcels hold Ansible's own values: the
// controller passes them on unread, and they reach neither the journal nor a report.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "clushible/model/event.hpp"

namespace clushible::model {

// A place in the order of one linear run, starting with the round. Keys compare as sequences.
using Key = std::vector<std::int32_t>;
// A host's place in its round's order of hosts.
using Position = std::uint32_t;

// Whether a host has failed, is unreachable or has left the play, as bits.
using Standing = std::pair<HostId, std::uint8_t>;
constexpr std::uint8_t standing_gone = 2 | 4;

// A batch starts no host that it has not been granted, so all others can move at once.
struct Claim {
  std::uint32_t round = 0;  // a play, or one `serial` batch of it
  std::uint32_t count = 0;
  bool closing = false;                      // no host can finish before the last has come
  std::optional<std::vector<HostId>> hosts;  // of the whole round, in a batch's first claim on it
};

// A batch's count of its hosts after a step that a failure limit applies to.
struct Tally {
  std::uint32_t failed = 0, failed_if_exceeded = 0, left = 0;
  bool breaks = false;
  std::uint32_t size = 0;  // of the round
  std::optional<double> percentage;
};

// None of the batch's hosts can go on before `key`.
struct Arrival {
  Key key;
  std::vector<Standing> standings;  // changed since its last arrival
  std::string effects;              // a parcel
  std::uint32_t count = 0;          // of hosts at the step, or of results after it

  // Before a step.
  std::optional<Position> once;  // the first host for which the task runs once
  bool fatal = false;
  std::uint32_t throttle = 0;
  std::vector<std::pair<Position, HostId>> queue;  // under a throttle

  // After it.
  bool ends_step = false, troubled = false, flushes = false;
  std::vector<std::pair<Position, std::string>> files;  // included, each with its first host
  std::optional<Tally> tally;

  // Before a step that cannot do without lost hosts, the cause and its place.
  std::string reads;  // its task reads other hosts, or who is in the play
  std::string limit;  // a failure limit applies
};

// A host has used its turn under a throttle.
struct Turned {
  HostId host = 0;
};

// `recovered`: it has finished, and Ansible has counted a failure but does not hold it for failed.
enum class Ending : std::uint8_t { finished, unmatched, stopped, timed_out, lost, recovered };

struct Done {
  HostId host = 0;
  Ending ending = Ending::finished;
  std::string reason;
  Counters counters;
};

// A batch's last word. It names hosts that it did not run, and that no batch needs to.
struct Recap {
  std::vector<HostId> unmatched;
  std::vector<HostId> spared;  // by end_play
  std::string stats;
};

// An error that ends a whole run of ansible-playbook.
struct Abort {
  std::string reason;
};

// Why the batch's process is about to end without a recap.
struct Fault {
  std::string reason;
};

// The batch's process has ended.
struct Closed {};

using Report = std::variant<Claim, Arrival, Turned, Done, Recap, Abort, Fault, Closed>;

enum class Part : std::uint8_t {
  alone,  // plain Ansible, limited to the batch
  independent,
  coordinated,
  lockstep,
};

struct Start {
  Part part = Part::alone;
  std::uint32_t wave = 0;
  std::uint32_t forks = 0;
  std::vector<HostId> limit;
  std::uint32_t sure_forks = 0;  // it uses the others only while the runner has cores to spare
};

struct Grant {
  std::vector<HostId> hosts;
  bool last = false;
  std::vector<std::pair<HostId, TaskSeen>> owed;  // from earlier attempts; see owed.hpp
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
  std::vector<Standing> standings;
  std::vector<std::string> effects;
  std::uint32_t count = 0;
  std::optional<Position> last;  // hosts after this one pass over the task
  bool throttled = false, flushes = false;
  bool fatal = false;  // after a step: a failure in it fails every host
  std::vector<std::string> files;
  Verdict verdict;
};

struct Turn {
  HostId host = 0;
};

// Start no more tasks.
struct Halt {
  bool runs_always = false;  // except for the `always` of blocks that hosts have entered
};

using Order = std::variant<Start, Grant, Release, Turn, Halt>;

}  // namespace clushible::model
