// How a run is split, given what the survey found and what the user asked for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "clushible/events/event.hpp"
#include "clushible/messages/survey.hpp"
#include "clushible/schedule/options.hpp"

namespace clushible::schedule {

enum class Mode : std::uint8_t {
  uncoordinated,  // no hazards, so batches never meet
  independent,    // --split independent: each batch is a plain run of its own
  coordinated,    // batches meet at each hazard
  lockstep,       // batches meet at every task
  whole,          // one batch
};

constexpr bool meets(Mode mode) {
  return mode == Mode::coordinated || mode == Mode::lockstep;
}
std::string_view name_of(Mode mode);
// For journals and JSON, whose released formats say "independent" for the uncoordinated mode too.
std::string_view json_name_of(Mode mode);

struct Decision {
  Mode mode = Mode::uncoordinated;
  bool needs_one_view = false;  // all its runners must see the same local files
  // Why the run must not start; empty if it may.
  std::string refusal;
  std::vector<events::Notice> notices;
};

// Above this many targets, running as one batch needs an explicit --split.
constexpr std::size_t largest_whole_run = 500;

Decision decide(const messages::Survey& survey, const Options& options, std::size_t targets);

}  // namespace clushible::schedule
