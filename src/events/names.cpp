#include "clushible/events/names.hpp"

#include <string>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"

namespace clushible::events {

std::string_view name(HostState state) {
  constexpr std::array<std::string_view, all_states.size()> names{
      "ok",   "changed", "unmatched", "failed",     "timed_out",
      "lost", "not_run", "locked",    "unreachable"};
  return names.at(index(state));
}

std::string_view name(Outcome outcome) {
  return outcome_names.at(index(outcome));
}

base::Tone tone(HostState state) {
  using enum base::Tone;
  constexpr std::array tones{green, yellow, faint, red, red, magenta, cyan, cyan, magenta};
  return tones.at(index(state));
}

base::Tone tone(Outcome outcome) {
  using enum base::Tone;
  constexpr std::array tones{green, yellow, faint, red, cyan, cyan, magenta, red};
  return tones.at(index(outcome));
}

HostState parse_state(std::string_view word) {
  std::string known;
  for (const auto state : all_states) {
    if (name(state) == word) return state;
    known.append(known.empty() ? "" : ", ").append(name(state));
  }
  throw base::Error("unknown state '{}'; the states are {}", base::printable(word), known);
}

}  // namespace clushible::events
