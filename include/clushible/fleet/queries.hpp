// Queries on a host's record: its state, its drift and owed handlers, and whether it is stale.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "clushible/fleet/fleet_state.hpp"

namespace clushible::fleet {

// The last real run, or a later check of the same version that failed. A successful check says
// nothing about the state that the host was left in.
const HostRun& last_run(const HostRecord& record);

// Tasks that a check would have changed, and that no run has applied since.
std::vector<std::string> drifted_tasks(const HostRecord& record);
std::vector<std::string> owed_handlers(const HostRecord& record);

// Whether a run has seen another boot than the one at which the host was converged.
bool has_rebooted(const HostRecord& record);

// The current time, project version and boot. Fields that are left empty are not compared.
struct Current {
  std::int64_t unix_ms = 0;
  std::optional<Version> version;
  std::string boot;
  std::int64_t booted_ms = 0;  // for a host that was converged at an unknown boot
  std::string common, own;     // as in `events::InputsSeen`
  std::string whole;
  std::int64_t shared_since_ms = 0;  // the order of the last change in what hosts read of others
};

// Whether that run had the options and the files that the host would get now.
bool has_current_files(const RecordedRun& run, const HostRun& host_run, const Current& current);

enum class Staleness : std::uint8_t {
  never_converged,
  failed,
  rebooted,
  version,
  altered,
  whole,
  read,
  age
};

// Such as "rebooted", to follow the names of hosts.
std::string_view describe(Staleness staleness);

// Why the host needs the playbook; nothing if it does not.
std::optional<Staleness> staleness(const PlaybookRecords& records, const HostRecord& record,
                                   const Current& current, base::Millis max_age);

// The order of the last change in what can be read of these hosts. If one that was down now
// answers, that is later than all runs.
std::int64_t last_shared_change(const PlaybookRecords& records,
                                const std::vector<std::string>& hosts,
                                const std::function<bool(const std::string&)>& answers);

// The Unix time in milliseconds before which a host that keeps failing is not tried. The pause is
// none after one failure, a minute after two, and then doubles, up to `max_age` but at least an
// hour and at most a day. Only failures at the present boot and version count.
std::int64_t next_try_ms(const PlaybookRecords& records, const HostRecord& record,
                         const Current& current, base::Millis max_age);

}  // namespace clushible::fleet
