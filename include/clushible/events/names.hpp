// The names of states and outcomes, the same in every report and on the command line.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "clushible/base/style.hpp"
#include "clushible/events/event.hpp"

namespace clushible::events {

inline constexpr std::array all_states{
    HostState::ok,      HostState::changed,   HostState::unmatched,
    HostState::failed,  HostState::timed_out, HostState::lost,
    HostState::not_run, HostState::locked,    HostState::unreachable};

inline constexpr std::array all_outcomes{Outcome::ok,          Outcome::changed,  Outcome::skipped,
                                         Outcome::failed,      Outcome::rescued,  Outcome::ignored,
                                         Outcome::unreachable, Outcome::timed_out};

inline constexpr std::array<std::string_view, all_outcomes.size()> outcome_names{
    "ok", "changed", "skipped", "failed", "rescued", "ignored", "unreachable", "timed_out"};

// A place in `all_states` or `all_outcomes`.
constexpr std::size_t index(HostState state) {
  return static_cast<std::size_t>(state);
}
constexpr std::size_t index(Outcome outcome) {
  return static_cast<std::size_t>(outcome);
}

using StateCounts = std::array<std::uint32_t, all_states.size()>;

std::string_view name(HostState state);
std::string_view name(Outcome outcome);

base::Tone tone(HostState state);
base::Tone tone(Outcome outcome);

// Throws `base::Error`, listing the states, if `word` names none.
HostState parse_state(std::string_view word);

// Whether nothing is left to do for the host. `retry` takes up the others.
constexpr bool succeeded(HostState state) {
  return state == HostState::ok || state == HostState::changed || state == HostState::unmatched;
}

// Whether the outcome stops the host.
constexpr bool fatal(Outcome outcome) {
  return outcome == Outcome::failed || outcome == Outcome::unreachable ||
         outcome == Outcome::timed_out;
}

// The state of a host that this fatal outcome stopped.
constexpr HostState state_after(Outcome outcome) {
  if (outcome == Outcome::unreachable) return HostState::unreachable;
  return outcome == Outcome::timed_out ? HostState::timed_out : HostState::failed;
}

}  // namespace clushible::events
