// What `clushible facts` found: for each name, its distinct values, the most common first.
#pragma once

#include <string>

#include "clushible/report/text.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::report {

std::string facts_text(const state::RunState& state, const Layout& layout);
std::string facts_json(const state::RunState& state);

}  // namespace clushible::report
