// What `clushible facts` found: for each name, its distinct values, the most common first.
#pragma once

#include <string>

#include "clushible/model/run_state.hpp"
#include "clushible/report/text.hpp"

namespace clushible::report {

std::string facts_text(const model::RunState& state, const Layout& layout);
std::string facts_json(const model::RunState& state);

}  // namespace clushible::report
