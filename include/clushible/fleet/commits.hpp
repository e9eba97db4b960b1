// Which commit the fleet runs, and which must reach no further host.
#pragma once

#include <cstdint>
#include <string>

#include "clushible/fleet/fleet_state.hpp"

namespace clushible::fleet {

// What one run shows of its commit. Empty unless it applied one under --transport git.
Trials trials_of(const state::RunState& run, std::int64_t order_ms);
void merge(Trials& kept, const Trials& other);

// Null unless the commit's canaries have failed, and neither they nor a retry have succeeded since.
// The failure is the canaries' own if most hosts have these files, and theirs have not changed.
const FailedTrial* why_bad(const PlaybookRecords& records, const std::string& commit);

// That of most hosts, or one that cron has given any host since; never a bad one. Empty if none.
std::string fleet_commit(const PlaybookRecords& records);

// "commit 3f9c1a2b40d7 failed its canary node1 in run ..., so cron gives hosts 81d2e6f0a3b1 ..."
std::string describe_bad(const PlaybookRecords& records, const std::string& commit);

}  // namespace clushible::fleet
