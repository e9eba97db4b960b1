// What all runs together have left on each host, by playbook.
//
// Adding a run twice, or runs and whole states in any order, gives the same state. So it can be
// built from whatever journals and saved states are at hand, by several processes at once.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "clushible/state/run_state.hpp"

namespace clushible::fleet {

using events::HostId;
using events::TaskId;

using RunKey = std::uint64_t;  // the digest of a run's id

// The project's files and the options that can change a result, each as a digest. Empty is unknown.
struct Version {
  std::string project, options;
  bool operator==(const Version&) const = default;
};

struct RecordedRun {
  std::string id;
  std::int64_t ended_ms = 0;  // as far as its journal went
  Version version;
  std::string commit;
  std::string whole, common;  // as in `events::InputsSeen`
  std::int64_t order_ms = 0;  // of its start
  bool edited = false;        // it ran changes that `commit` lacks
  bool unattended = false;
  bool operator==(const RecordedRun&) const = default;
};

// What one run did with one host.
struct HostRun {
  std::int64_t unix_ms = 0;  // zero: there has been none
  RunKey run = 0;
  std::int64_t read_ms = 0;  // how far the journal was read; a later reading wins
  events::HostState state = events::HostState::not_run;
  std::string boot;  // the host's boot id, if it was learnt
  std::string own;   // the version of its own `host_vars`
  std::int64_t skew_ms = 0;
  std::uint64_t version = 0;  // a digest of the run's; zero is unknown
  bool has_rebooted = false;  // in the middle of it, so it does not count as a success
  bool was_rescued = false;

  // Rises from run to run, even if the clock does not.
  std::int64_t order_ms() const { return unix_ms + skew_ms; }
  explicit operator bool() const { return unix_ms != 0; }
  bool operator==(const HostRun&) const = default;
  std::strong_ordering operator<=>(const HostRun& other) const;
};

// What other hosts may read of a host.
struct Shared {
  std::int64_t order_ms = 0;  // of the start of the run that has seen it
  std::string digest;         // as in `events::ValuesShared`
  auto operator<=>(const Shared&) const = default;
};

// Drift or an owed handler, which one run records and a later run clears. A cleared entry stays as
// a tombstone, so that reading the earlier journal again cannot bring it back.
struct Pending {
  std::uint64_t key = 0;
  std::int64_t order_ms = 0;
  std::vector<std::string> names;  // empty once it is cleared
  std::string play;                // of a handler
  auto operator<=>(const Pending&) const = default;
};

struct HostRecord {
  HostRun applied, checked;       // the latest real run and check that reached the host
  HostRun converged;              // the latest success with the whole playbook
  std::vector<HostRun> failures;  // the latest tries of the whole playbook since, the oldest first
  std::vector<Pending> drift;     // tasks that would change, for each choice of tags
  std::vector<Pending> handlers;
  // Runs since the last success that have changed it without converging it, keyed by their version.
  std::vector<Pending> altered;
  Shared shared;
  std::int64_t shared_since_ms = 0;  // the order of the last run that found new values
  bool operator==(const HostRecord&) const = default;
};

// A file of `events::FilesRead`, as the first run to read it has found it.
struct FirstRead {
  std::int64_t order_ms = 0;  // zero for the playbook's output, which stays that
  std::string digest;
  auto operator<=>(const FirstRead&) const = default;
};

// A run in which a commit's canaries have failed.
struct FailedTrial {
  std::int64_t order_ms = 0;  // zero: there has been none
  std::string run, ref;
  std::vector<std::string> canaries;
  // The project's version, and the parts of it that `events::InputsSeen` has, for each canary.
  std::string version, common;
  std::vector<std::string> own;
  auto operator<=>(const FailedTrial&) const = default;
};

// How a commit has fared under --transport git.
struct Trials {
  FailedTrial failed;           // the latest
  std::int64_t retried_ms = 0;  // the order of the latest `retry` of it that has succeeded
  bool operator==(const Trials&) const = default;
};

struct PlaybookRecords {
  std::map<RunKey, RecordedRun> runs;  // those that a HostRun refers to
  std::map<std::string, HostRecord, std::less<>> hosts;
  std::map<std::string, FirstRead> files;
  std::map<std::string, Trials> commits;

  // An empty one if `host_run` is empty.
  const RecordedRun& run_of(const HostRun& host_run) const;
  // An empty one for a host that no run has had.
  const HostRecord& record_of(std::string_view host) const;
  bool operator==(const PlaybookRecords&) const = default;
};

struct PlaybookKey {
  std::string cluster;
  std::string path;  // absolute, so that its spelling does not matter
  auto operator<=>(const PlaybookKey&) const = default;
};

PlaybookKey playbook_key(const std::string& cluster, const std::string& directory,
                         const std::string& playbook);

// The flags by which a run took only some of the playbook's tasks; empty if it took all.
std::string task_selection(const events::RunStarted& run);

class FleetState {
 public:
  static constexpr std::size_t kept_failures = 13;

  // Of a run that is still `live`, only the hosts that have ended count.
  void add(const state::RunState& run, bool live = false);
  void add(const PlaybookKey& key, PlaybookRecords records);
  void forget_unused_runs();

  const std::map<PlaybookKey, PlaybookRecords>& playbooks() const { return playbooks_; }
  // Empty for a playbook that has never run.
  const PlaybookRecords& records_of(const PlaybookKey& key) const;

  bool operator==(const FleetState&) const = default;

 private:
  std::map<PlaybookKey, PlaybookRecords> playbooks_;
};

}  // namespace clushible::fleet
