// How a run is split, given what the survey found and what the user asked for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "clushible/model/event.hpp"
#include "clushible/model/survey.hpp"
#include "clushible/schedule/options.hpp"

namespace clushible::schedule {

enum class Mode : std::uint8_t {
  independent,  // hosts cannot observe each other
  separate,     // each batch is a plain run of its own
  coordinated,
  lockstep,
  whole,
};

constexpr bool meets(Mode mode) {
  return mode == Mode::coordinated || mode == Mode::lockstep;
}
std::string_view name_of(Mode mode);

struct Decision {
  Mode mode = Mode::independent;
  bool needs_one_view = false;  // all its runners must see the same local files
  // Why some hosts cannot be run again without the rest; empty if they can.
  std::string unrepeatable;
  // Why the run must not start; empty if it may.
  std::string refusal;
  std::vector<model::Notice> notices;
};

// Above this, running as one batch needs the user's word.
constexpr std::size_t largest_whole_run = 500;

Decision decide(const model::Survey& survey, const Options& options, std::size_t targets);

}  // namespace clushible::schedule
