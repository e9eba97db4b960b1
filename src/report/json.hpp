// The JSON report, for the page that is drawn from it.
#pragma once

#include <string>

#include "clushible/model/run_state.hpp"
#include "clushible/report/context.hpp"

namespace clushible::report {

// Compact, with long texts cut, and with each node set also as ranges of places in "hosts".
std::string page_data(const model::RunState& state, const Context& context);

}  // namespace clushible::report
