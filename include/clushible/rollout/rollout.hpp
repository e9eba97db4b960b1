// A run from its plan to its last event. The locks and any Slurm job last for just that long.
#pragma once

#include "clushible/rollout/observer.hpp"
#include "clushible/windows/windows.hpp"

namespace clushible::rollout {

// Throws only before a host is touched. `check` is the run that `apply` carries out, or null.
// Returns false if --stale has found nothing to do, and then there is no run.
bool roll_out(const config::Settings& settings, Observer& observer, const windows::Windows& windows,
              const state::RunState* check);

}  // namespace clushible::rollout
