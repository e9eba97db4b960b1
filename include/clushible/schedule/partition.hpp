// The first division of hosts into batches. The batches are disjoint, and with `unplaced` they
// cover the hosts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clushible/base/duration.hpp"
#include "clushible/events/event.hpp"
#include "clushible/messages/batch.hpp"
#include "clushible/schedule/capacity.hpp"
#include "clushible/schedule/mode.hpp"
#include "clushible/schedule/options.hpp"
#include "clushible/schedule/planner.hpp"

namespace clushible::schedule {

using RunnerId = std::uint32_t;

struct Runner {
  std::string name;
  std::optional<Capacity> capacity;  // none while it cannot be used
};

// What a run is to do. It does not change while the run lasts.
struct Job {
  Options options;
  Decision decision;
  std::vector<std::string> targets;     // the whole
  std::vector<HostId> hosts;            // the targets to run, in order
  std::vector<base::Millis> durations;  // of each target in an earlier run; may be empty
  base::Millis start_grace{2000};       // before a batch that has not begun loses its last host
  base::Millis rejoin{60'000};          // how long a retry waits for a runner to come back
  bool holds_hosts = false;             // none starts until `Scheduler::release` names it
  Plan plan;                            // what becomes of the other targets
  messages::Stream stream = messages::Stream::none;
  std::string surveyor;  // the runner whose survey counts
  std::string view;      // from that
};

// Looks up which placement rule holds for a host, and which runners that rule allows.
class PlacementIndex {
 public:
  PlacementIndex(const Job& job, const std::vector<Runner>& runners);

  std::size_t rule_of(HostId host) const {
    return host < rule_of_.size() ? rule_of_[host] : allowed_.size() - 1;
  }
  // The rule's usable primaries, or failing those, its usable allowed runners.
  std::vector<RunnerId> choices(std::size_t rule, const std::vector<Runner>& runners) const;
  bool allows(HostId host, RunnerId runner) const { return allowed_[rule_of(host)][runner]; }
  bool prefers(HostId host, RunnerId runner, const std::vector<Runner>& runners) const;

 private:
  std::vector<std::uint32_t> rule_of_;  // the last rule is for targets without one
  std::vector<std::vector<bool>> allowed_;
  std::vector<std::vector<RunnerId>> primary_;
};

struct Batch {
  std::vector<HostId> hosts;
  RunnerId runner = 0;
  std::uint32_t forks = 0;
};

struct Partition {
  std::vector<Batch> batches;
  // Whether the user chose the batches. If they need not meet, the next free runner takes each.
  bool is_fixed = false;
  std::vector<HostId> unplaced;  // no usable runner is allowed for these
  std::vector<std::string> notices;
};

Partition partition(const Job& job, const std::vector<HostId>& hosts, const PlacementIndex& places,
                    const std::vector<Runner>& runners);

}  // namespace clushible::schedule
