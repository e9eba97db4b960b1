// A run from its plan to its last event. The locks and any Slurm job last for just that long.
#pragma once

#include "clushible/rollout/preparation.hpp"
#include "clushible/windows/windows.hpp"

namespace clushible::rollout {

// Which of a planned job's hosts are wanted; nothing for all. They must not read the others.
using Narrowing =
    std::function<std::optional<std::vector<events::HostId>>(Preparation&, const schedule::Job&)>;

// Throws only before a host is touched. `check` is the run that `apply` carries out, or null.
// Gives nothing if --stale or `narrow` has found nothing to do, and then there is no run.
std::optional<engine::Ending> roll_out(const config::Settings& settings, Observer& observer,
                                       const windows::Windows& windows,
                                       const state::RunState* check, const Narrowing& narrow = {});

}  // namespace clushible::rollout
