// A run's results, grouped and folded once for all report formats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clushible/base/style.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::report {

// In the order of the text report, which ends with what matters most.
enum class Section : std::uint8_t { output, change, warning, tolerated, failure };

std::string_view name(Section section);

// Hosts that gave the same result.
struct Entry {
  const folding::Finding* finding = nullptr;
  Section section = Section::output;
  std::vector<events::HostId> hosts;
  std::string folded;
  std::size_t rank = 0;    // among the entries of its task and outcome, the largest first
  std::size_t unlike = 0;  // the size of the largest of those, if this one is smaller
  std::string name;        // the pattern of the task's name; empty if that is shown as written
};

// By task. Valid until the state changes.
std::vector<Entry> entries(const state::RunState& state);

// Hosts that did not succeed, for one reason that no task's result gives.
struct UnfinishedHosts {
  events::HostState state = events::HostState::lost;
  std::optional<events::TaskId> task;  // the one that they were in
  std::string reason;
  std::vector<events::HostId> hosts;
};

// While the run is `live`, hosts that have not ended are left out.
std::vector<UnfinishedHosts> unfinished_hosts(const state::RunState& state, bool live);

// A task's name, with its place if it has no name but that of its action.
std::string title(const state::Task& task);

// The name under which these hosts ran a task.
std::string shown_title(const state::RunState& state, events::TaskId task,
                        const std::string& pattern, const std::vector<events::HostId>& hosts);

// " (unlike 399 others)".
std::string unlike_text(std::size_t others, base::Paint paint);

// Why a host did not succeed, with its own name in place of the mask; empty if it did.
std::string cause(const state::RunState& state, events::HostId host);

// Up to `most` tasks, by their mean time on a host.
std::vector<events::TaskId> slowest_tasks(const state::RunState& state, std::size_t most);

// "2026-01-02 03:04:05" in the local zone, and "2026-01-02T03:04:05Z".
std::string local_time(std::int64_t unix_ms);
std::string utc_time(std::int64_t unix_ms);

}  // namespace clushible::report
