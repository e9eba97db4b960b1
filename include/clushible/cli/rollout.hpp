// A run from its plan to its last event. The locks and any Slurm job last for just that long.
#pragma once

#include "clushible/cli/observer.hpp"
#include "clushible/guard/windows.hpp"

namespace clushible::cli {

// Throws only before a host is touched.
void roll_out(const config::Settings& settings, Observer& observer, const guard::Windows& windows);

}  // namespace clushible::cli
