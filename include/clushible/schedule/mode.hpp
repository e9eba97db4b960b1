// How a run is split, given what the survey found and what the user asked for.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "clushible/events/event.hpp"
#include "clushible/messages/survey.hpp"
#include "clushible/schedule/options.hpp"

namespace clushible::schedule {

struct Decision {
  Split split = Split::free;  // `exact` only if a host may have to wait
  bool meets = false;         // batches meet at hazards, or at every task
  std::string needs_home;     // what cannot do without the home runner, if anything
  // Why the run must not start; empty if it may.
  std::string refusal;
  std::vector<events::Notice> notices;

  // Whether a host that has not started can move to whichever batch is free.
  bool flows() const { return is_shared(split) && !meets; }
  bool needs_all_at_once() const { return meets || split == Split::exact; }
};

// What `lint` calls the decision, and what that means.
struct Mode {
  std::string_view name, meaning;
};
Mode mode_of(const Decision& decision);
// For journals and JSON, whose released formats say "independent" for "uncoordinated" too.
std::string_view json_name_of(const Decision& decision);

// Above this many targets, running as one batch needs an explicit --split.
constexpr std::size_t largest_whole_run = 500;

Decision decide(const messages::Survey& survey, const Options& options, std::size_t targets);

}  // namespace clushible::schedule
