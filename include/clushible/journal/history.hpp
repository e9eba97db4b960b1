// Lookups in earlier runs, and their pruning. The functions that a run calls never throw, so that a
// run does not depend on its history.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "clushible/journal/store.hpp"

namespace clushible::journal {

// Where the latest run ends in the order of runs; zero if there is none.
std::int64_t latest_order_ms(const Store& store);

// How long each of `run.targets` took when it last succeeded, in one of the latest runs of the same
// playbook, directory and cluster. Zero where that is not known.
std::vector<base::Millis> earlier_durations(const Store& store, const events::RunStarted& run);

// How many results a host gave in the latest run with the same settings, or else the guess
// that came of reading the playbook.
std::uint32_t expected_results(const Store& store, const events::RunStarted& run);

// When an earlier run of the same playbook, directory, cluster and mode last ended with status 0.
std::optional<std::int64_t> last_success_ms(const Store& store, const events::RunStarted& run);

// The journal of the last earlier run of the same playbook, directory and cluster. For
// `compare`; throws if a journal on the way cannot be read.
std::optional<std::filesystem::path> previous_run(const Store& store,
                                                  const events::RunStarted& run);

// Removes this user's runs that are beyond a limit, and says how many. A run in progress and a
// journal of a newer format always stay, and only age removes the latest run of a person. With
// `saved`, a run also stays unless its id is in there.
std::size_t prune(const Store& store, const Options& limits,
                  const std::set<std::string>* saved = nullptr);

}  // namespace clushible::journal
