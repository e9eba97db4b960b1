// The JSON report, for the page that is drawn from it.
#pragma once

#include <string>

#include "clushible/report/context.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::report {

// Compact, with long texts cut, and with each node set also as ranges of places in "hosts".
std::string page_data(const state::RunState& state, const Context& context);

}  // namespace clushible::report
