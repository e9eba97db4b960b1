// How targets are divided among runners, and when a rollout stops.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "clushible/base/duration.hpp"
#include "clushible/events/owed.hpp"
#include "clushible/messages/split.hpp"

namespace clushible::schedule {

using messages::Split;

enum class Distribution : std::uint8_t { automatic, scatter, pack };

// A number of hosts, or a percentage of the targets.
struct Share {
  std::uint32_t value = 0;
  bool percent = false;

  // A percentage is rounded down.
  std::size_t of(std::size_t targets) const { return percent ? targets * value / 100 : value; }
  bool operator==(const Share&) const = default;
};

// Which runners may serve some targets, with every node set expanded. The first rule that names a
// target holds for it, and a target without a rule may go anywhere.
struct Placement {
  std::vector<std::string> targets;
  std::vector<std::string> primary;  // preferred while alive; among `allowed`
  std::vector<std::string> allowed;
};

// Zero is automatic, or no limit.
struct Options {
  std::uint32_t forks = 0;
  std::uint32_t fscale = 0;
  std::uint32_t nsets = 0;
  Distribution distribution = Distribution::automatic;
  std::optional<Split> split;  // unset is `exact`, but refuses to run a large fleet as one batch
  std::string localhost;       // the home runner; empty: the one that is remembered, or the first
  std::uint32_t retries = 0;
  std::uint32_t max_hosts = 2048;
  std::uint32_t canary = 0;
  bool allow_partial = false;  // a pass over some hosts may give what one run over all would not
  std::optional<Share> max_failures;
  std::vector<Placement> placement;
  std::map<std::string, std::uint32_t> runner_forks;  // a runner's own limit of hosts in flight
  base::Millis retry_pause{5000};
  std::vector<events::Owed> owed;  // from the run that this one retries

  // Before a further try of a host that has had `tries`. It doubles, up to a minute.
  base::Millis pause_after(std::uint32_t tries) const {
    const base::Millis longest = std::max<base::Millis>(retry_pause, std::chrono::minutes(1));
    return std::min(retry_pause * (1 << (std::clamp(tries, 1U, 17U) - 1)), longest);
  }
};

}  // namespace clushible::schedule
