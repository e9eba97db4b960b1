// What differs between two runs, for the hosts that were in both.
#pragma once

#include <string>

#include "clushible/base/style.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::report {

// Hosts that are newly failing, still failing and fixed, and tasks that changed a host in both.
std::string comparison(const state::RunState& older, const state::RunState& newer,
                       base::Paint paint);

}  // namespace clushible::report
