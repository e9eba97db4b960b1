// What a run in progress looks like: pure functions of its state and the time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clushible/base/style.hpp"
#include "clushible/model/run_state.hpp"

namespace clushible::progress {

struct Moment {
  base::Millis now{0};
  // How many results a host should give. It counts for less as hosts of this run are done.
  std::uint32_t expected_results = 0;
};

struct Window {
  std::size_t width = 80, height = 24;
};

struct Estimate {
  double done = 0;  // from 0 to 1
  std::optional<base::Millis> left;
};

Estimate estimate(const model::RunState& state, Moment moment);

// A bar, the counts, the runners, the failures and the slowest hosts, as far as they fit.
std::vector<std::string> frame(const model::RunState& state, Moment moment, Window window,
                               base::Paint paint);

// The same in one line, for a log.
std::string plain_line(const model::RunState& state, Moment moment);

// Every host that is at work, under its task, the longest first.
std::vector<std::string> running_lines(const model::RunState& state, base::Millis now);

}  // namespace clushible::progress
