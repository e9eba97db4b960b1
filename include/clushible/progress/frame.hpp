// What a run in progress looks like: pure functions of its state and the time.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "clushible/base/style.hpp"
#include "clushible/progress/estimate.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::progress {

struct Window {
  std::size_t width = 80, height = 24;
};

// A bar, the counts, the runners, the failures and the slowest hosts, as far as they fit.
std::vector<std::string> frame(const state::RunState& state, Moment moment, Window window,
                               base::Paint paint);

// The same in one line, for a log.
std::string plain_line(const state::RunState& state, Moment moment);

// Every host that is at work, under its task, the longest first.
std::vector<std::string> running_lines(const state::RunState& state, base::Millis now);

}  // namespace clushible::progress
