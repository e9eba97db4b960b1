#include "clushible/rollout/policy.hpp"

#include <algorithm>
#include <csignal>
#include <random>

namespace clushible::rollout {

using events::HostState;

base::Millis start_delay(base::Millis random_delay, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_int_distribution<base::Millis::rep> spread(0, random_delay.count());
  return base::Millis(spread(random));
}

std::uint32_t tolerated_unreachable(std::optional<schedule::Share> tolerance, std::size_t targets) {
  if (!tolerance || targets == 0) return 0;
  return static_cast<std::uint32_t>(std::min(tolerance->of(targets), targets - 1));
}

base::Millis lock_wait_limit(base::Millis lock_timeout, base::Millis run_timeout) {
  const auto [shorter, longer] = std::minmax(lock_timeout, run_timeout);
  return shorter.count() > 0 ? shorter : longer;
}

// A host that timed out or was lost may still be running a task. One that has drifted under
// --converge is `not_run` until the second pass.
bool can_unlock_early(HostState state, std::uint32_t retries) {
  return succeeded(state) || state == HostState::failed ||
         (state == HostState::unreachable && retries == 0);
}

void hide_predicted_change(events::TaskFinished& result) {
  if (result.outcome == events::Outcome::changed) {
    result = {result.host, result.task, events::Outcome::skipped};
  }
  result.detail.diff.clear();
  std::erase_if(result.detail.items,
                [](const events::Item& item) { return item.outcome == events::Outcome::changed; });
}

bool hide_predicted_change(events::HostEnded& ended) {
  if (ended.counters.changed == 0) return false;
  ended.counted = false;
  // A check often fails only because an earlier change was not made, such as installing a service's
  // package. So a host that failed after a predicted change counts as drifted too.
  if (ended.state != HostState::changed && ended.state != HostState::failed) return false;
  ended = {ended.host, HostState::not_run, "it has drifted, and has only been checked"};
  return true;
}

std::optional<std::uint32_t> failures_left(schedule::Share limit, std::size_t hosts,
                                           const events::StateCounts& checked) {
  const std::size_t failed =
      checked[index(HostState::failed)] + checked[index(HostState::timed_out)];
  const std::size_t allowed = limit.of(hosts);
  if (failed > allowed) return std::nullopt;
  return static_cast<std::uint32_t>(allowed - failed);
}

WaveResult judge_wave(const state::RunState& state, const std::vector<events::HostId>& hosts) {
  const bool tolerates_unreachable =
      state.counts()[index(HostState::unreachable)] <= state.run().tolerated_unreachable;
  WaveResult result;
  for (const events::HostId host : hosts) {
    const HostState ending = state.hosts()[host].state;
    (succeeded(ending) ? result.ok : result.failed).push_back(host);
    if (!succeeded(ending) && ending != HostState::locked &&
        !(ending == HostState::unreachable && tolerates_unreachable)) {
      result.fatal.push_back(host);
    }
  }
  return result;
}

bool has_own_trouble(const state::RunState& state) {
  using events::HostState;
  return std::ranges::any_of(state.hosts(), [](const state::Host& host) {
    return host.state == HostState::lost || host.state == HostState::timed_out ||
           host.state == HostState::locked;
  });
}

int ansible_status(const state::RunState& state, const engine::Ending& ending) {
  constexpr int general_error = 1, unreachable = 4, interrupted = 99;
  if (ending.signal != 0) return ending.signal == SIGINT ? interrupted : 128 + ending.signal;
  if (has_own_trouble(state)) return unreachable;
  if (ending.status != 0) return static_cast<int>(ending.status);
  const bool is_whole = state.hosts_in(events::HostState::not_run).empty();
  return is_whole && !ending.callbacks_failed ? 0 : general_error;
}

}  // namespace clushible::rollout
