// A rollout's decisions, as functions without I/O.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "clushible/engine/engine.hpp"
#include "clushible/schedule/options.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::rollout {

// Uniformly distributed between zero and --random-delay.
base::Millis start_delay(base::Millis random_delay, std::uint64_t seed);

// --tolerate-unreachable as a number of hosts. A run that reaches no target is never tolerated.
std::uint32_t tolerated_unreachable(std::optional<schedule::Share> tolerance, std::size_t targets);

// The longest wait for locks: the shorter of the two limits, where zero is none.
base::Millis lock_wait_limit(base::Millis lock_timeout, base::Millis run_timeout);

// Whether a host that has ended in this state can be unlocked before the run ends.
bool can_unlock_early(events::HostState state, std::uint32_t retries);

// For the check pass of --converge: removes predicted changes from a result or from a host's end,
// so that they are not reported as made. The second returns whether the host has drifted.
void hide_predicted_change(events::TaskFinished& result);
bool hide_predicted_change(events::HostEnded& ended);

// How many more hosts may fail under --max-failures, which is one limit for both passes of
// --converge. Nothing if the check has already exceeded it.
std::optional<std::uint32_t> failures_left(schedule::Share limit, std::size_t hosts,
                                           const events::StateCounts& checked);

struct WaveResult {
  std::vector<events::HostId> ok, failed;
  std::vector<events::HostId> fatal;  // those of `failed` that stop the later waves
};

WaveResult judge_wave(const state::RunState& state, const std::vector<events::HostId>& hosts);

// Whether something has happened that one ansible-playbook has no words for, such as a lost runner.
bool has_own_trouble(const state::RunState& state);
// The exit status of ansible-playbook. It is 0 only if ours is, or if Ansible has cleared a
// failure.
int ansible_status(const state::RunState& state, const engine::Ending& ending);

}  // namespace clushible::rollout
