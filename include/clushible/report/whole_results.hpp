// The whole results in a run's journal, each distinct one once. The run's state does not hold them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "clushible/base/style.hpp"
#include "clushible/report/context.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::report {

// Hosts whose results differ at most in their own names and in times.
struct WholeResult {
  events::TaskId task = 0;
  events::Outcome outcome = events::Outcome::ok;
  std::string name;  // of the task
  std::vector<events::HostId> hosts;
  events::HostId sample = 0;  // whose result `json` is
  std::string json;
};

struct WholeResults {
  std::vector<WholeResult> kept;  // by task
  std::size_t left_out = 0;       // results beyond the budget
};

// Of the hosts and tasks that `state` has in view. Failures have a budget of bytes of their own.
WholeResults whole_results(const state::RunState& state, const Context& context,
                           std::size_t budget);

// JSON as indented `key: value` lines, with a text of several lines under its key. Not yet safe
// for a terminal.
std::string outline(const std::string& json);

// What `show --full` adds to the report.
std::string whole_results_text(const state::RunState& state, const Context& context,
                               base::Paint paint);

}  // namespace clushible::report
