// What history needs of a run, kept beside its journal so that listing replays nothing.
//
// A summary is only a cache. It names the size of the journal that it was made from, and one that
// is missing, stale or unreadable is made again.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "clushible/state/run_state.hpp"

namespace clushible::journal {

struct HostSummary {
  std::string name;
  events::HostState state = events::HostState::not_run;
  std::int64_t milliseconds = 0;
  std::uint32_t changed = 0;
  std::string cause;  // the task that stopped it, or the reason
};

struct Summary {
  events::RunStarted run;  // without its targets
  events::StateCounts counts{};
  std::int64_t milliseconds = 0;
  bool ended = false;
  bool live = false;
  int exit = 0;
  std::uint32_t results_per_host = 0;  // the mean over hosts that succeeded
  std::vector<HostSummary> hosts;      // only if asked for
};

enum class Depth : std::uint8_t { run, hosts };

std::filesystem::path summary_path(std::filesystem::path journal);

// Does nothing if it cannot.
void save_summary(const std::filesystem::path& journal, const state::RunState& state);

std::optional<Summary> saved_summary(const std::filesystem::path& journal, Depth depth);

// The saved summary, or one from a replay. Throws as `replay` does.
Summary summarize(const std::filesystem::path& journal, Depth depth);

}  // namespace clushible::journal
