#include "clushible/schedule/planner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

namespace clushible::schedule {
namespace {

using Hosts = std::vector<HostId>;
using messages::Need;
using messages::Stops;
using messages::Tie;

Hosts minus(const Hosts& hosts, const Hosts& others) {
  Hosts left;
  std::ranges::set_difference(hosts, others, std::back_inserter(left));
  return left;
}

Hosts plus(const Hosts& hosts, const Hosts& others) {
  Hosts both;
  std::ranges::set_union(hosts, others, std::back_inserter(both));
  return both;
}

Hosts both_of(const Hosts& hosts, const Hosts& others) {
  return minus(hosts, minus(hosts, others));
}

// Those that a run on all would read, or run the task on.
Hosts sources_of(const Tie& tie, const Hosts& down) {
  Hosts hosts;
  for (const HostId host : tie.hosts) {
    if (std::ranges::binary_search(down, host)) continue;
    hosts.push_back(host);
    if (tie.takes_first) break;
  }
  std::ranges::sort(hosts);
  return hosts;
}

class Planner {
 public:
  Planner(std::vector<Tie> ties, const Part& part) : part_(part) {
    plan_.ties = std::move(ties);
    plan_.hosts = part.wanted;
    plan_.down = part.down;
    plan_.canary = part.canary < part.wanted.size() ? part.canary : 0;
    for (Tie& tie : plan_.ties) pass_over_failing(tie);
    plan_.leaders = leaders_of(plan_.ties, part.down);
    std::ranges::copy_if(part.waves, std::back_inserter(waves_),
                         [](const Hosts& wave) { return !wave.empty(); });
    plan_.has_passes = plan_.canary > 0 || waves_.size() > 1 || part.has_retries || rolls();
  }

  Plan make() && {
    // A host that is taken in may be the delegate of further hosts.
    for (std::size_t known = 0; known < plan_.hosts.size();) {
      known = plan_.hosts.size();
      for (const Tie& tie : plan_.ties) {
        if (plan_.verdict == Plan::Verdict::go) meet(tie);
      }
    }
    plan_.first = first_;
    if (plan_.canary > 0) {
      plan_.canary = std::max(plan_.canary, static_cast<std::uint32_t>(first_.size()));
      std::ranges::stable_partition(
          plan_.hosts, [&](HostId host) { return std::ranges::binary_search(first_, host); });
    }
    return std::move(plan_);
  }

 private:
  bool rolls() const { return part_.is_rolling && plan_.hosts.size() > 1; }

  void refuse(Plan::Verdict verdict, Demand demand) {
    plan_.verdict = verdict;
    plan_.unmet = std::move(demand);
  }

  // If the first host may drop out, the turn may come to each one up to the first that stays.
  void pass_over_failing(Tie& tie) const {
    if (!tie.takes_first) return;
    const auto is_up = [&](HostId host) { return !std::ranges::binary_search(part_.down, host); };
    const auto stays = std::ranges::find_if(
        tie.hosts, [&](HostId host) { return is_up(host) && !part_.is_failing(host); });
    if (tie.stops == Stops::at_all && stays != tie.hosts.end()) {
      tie.hosts = std::vector<HostId>(1, *stays);
      tie.minds_failed = false;
    } else if (std::any_of(tie.hosts.begin(), stays, is_up)) {
      tie.hosts.erase(stays == tie.hosts.end() ? stays : stays + 1, tie.hosts.end());
      tie.takes_first = false;
    }
  }

  // A host that is worked on in the only pass is read as it would be in a whole run.
  bool is_in_time(HostId host) const {
    return plan_.canary == 0 && waves_.size() <= 1 && !rolls() &&
           std::ranges::binary_search(plan_.hosts, host);
  }

  void meet(const Tie& tie) {
    const Hosts sources =
        sources_of(tie, tie.yields_to_holds ? plus(part_.down, part_.on_hold) : part_.down);
    if (!tie.delegates.empty()) return meet_delegation(tie, sources);
    if (Hosts held = both_of(sources, part_.locked); tie.is_once && !held.empty()) {
      return refuse(Plan::Verdict::awaits_locks, {tie, std::move(held)});
    }
    if (Hosts held = both_of(sources, part_.on_hold); tie.changes && !held.empty()) {
      return refuse(Plan::Verdict::awaits_release, {tie, std::move(held)});
    }
    // Or it would be changed for the others while its jobs still run.
    if (tie.changes && rolls()) first_ = plus(first_, both_of(sources, part_.wanted));
    Demand needed{tie}, failing{tie, {}, true};
    for (const HostId host : sources) {
      if (tie.need != Need::worked && is_in_time(host)) continue;
      if (tie.need == Need::worked || (tie.need == Need::settled && !part_.is_settled(host))) {
        needed.hosts.push_back(host);
      } else if (tie.minds_failed && !std::ranges::binary_search(part_.wanted, host) &&
                 (part_.is_failing(host) ||
                  (tie.stops == Stops::at_any && part_.is_rescued(host)))) {
        failing.hosts.push_back(host);
      }
    }
    for (const Demand& demand : {needed, failing}) {
      if (plan_.verdict == Plan::Verdict::go && !demand.hosts.empty()) meet(demand);
    }
  }

  void meet_delegation(const Tie& tie, const Hosts& sources) {
    const auto is_worked_on = [&](HostId host) {
      return std::ranges::binary_search(plan_.hosts, host);
    };
    if (tie.need == Need::worked && std::ranges::any_of(tie.delegates, is_worked_on)) {
      take_in({tie, minus(sources, part_.on_hold)});
    }
  }

  void meet(const Demand& demand) {
    if (demand.tie.need == Need::worked && plan_.unrepeatable.empty()) {
      plan_.unrepeatable = cite(demand.tie);
    }
    take_in(demand);
    if (plan_.verdict == Plan::Verdict::go) put_in_passes(demand.tie, demand.hosts);
  }

  void take_in(const Demand& demand) {
    const auto& [tie, needed, are_failing] = demand;
    if (Hosts held = both_of(needed, part_.locked); !held.empty()) {
      return refuse(Plan::Verdict::awaits_locks, {tie, std::move(held), are_failing});
    }
    if (Hosts held = both_of(needed, part_.on_hold); !held.empty()) {
      return refuse(Plan::Verdict::awaits_release, {tie, std::move(held)});
    }
    if (Hosts lacking = minus(needed, plan_.hosts); !lacking.empty()) {
      // No command of a wave would take care of a host that is in none.
      if (!part_.is_unattended || !waves_.empty()) {
        return refuse(Plan::Verdict::lacks_hosts, {tie, std::move(lacking), are_failing});
      }
      plan_.hosts = plus(plan_.hosts, lacking);
      plan_.taken_in.push_back({tie, std::move(lacking), are_failing});
    }
  }

  // A host that must be settled goes first. One that must be worked on is in every pass.
  void put_in_passes(const Tie& tie, const Hosts& needed) {
    const bool is_for_every_pass = tie.need == Need::worked;
    first_ = plus(first_, needed);
    const bool breaks_waves =
        waves_.size() > 1 && (is_for_every_pass || !minus(needed, waves_.front()).empty());
    const bool breaks_canary = plan_.canary > 0 && !part_.is_unattended &&
                               (is_for_every_pass || first_.size() > plan_.canary);
    if (breaks_waves || breaks_canary || (rolls() && is_for_every_pass)) {
      return refuse(Plan::Verdict::needs_one_pass, {tie, needed});
    }
    if (is_for_every_pass && plan_.canary > 0) {
      plan_.in_every_pass = plus(plan_.in_every_pass, needed);
    }
  }

  const Part& part_;
  Plan plan_;
  std::vector<Hosts> waves_;
  Hosts first_;  // for the first pass
};

}  // namespace

bool Plan::reads_others() const {
  return std::ranges::count(ties, Stops::never, &Tie::stops) > 0;
}

std::vector<HostId> Plan::witnesses() const {
  Hosts found;
  for (const Tie& tie : ties) {
    if (tie.stops != Stops::at_any) found = plus(found, sources_of(tie, down));
  }
  return found;
}

std::vector<HostId> leaders_of(const std::vector<Tie>& ties, const std::vector<HostId>& down) {
  Hosts leaders;
  for (const Tie& tie : ties) {
    if (tie.is_once) leaders = plus(leaders, sources_of(tie, down));
  }
  return leaders;
}

const Tie* tie_to_failed(const Plan& plan, const std::vector<HostId>& failed) {
  const auto found = std::ranges::find_if(plan.ties, [&](const Tie& tie) {
    return tie.minds_failed && !both_of(sources_of(tie, plan.down), failed).empty();
  });
  return found == plan.ties.end() ? nullptr : &*found;
}

const Tie* tie_led_by(const Plan& plan, HostId host, const std::vector<HostId>& done) {
  const auto found = std::ranges::find_if(plan.ties, [&](const Tie& tie) {
    if (!tie.changes) return false;
    const auto first = std::ranges::find_if(tie.hosts, [&](HostId other) {
      return other == host || (tie.takes_first && std::ranges::binary_search(done, other));
    });
    return first != tie.hosts.end() && *first == host;
  });
  return found == plan.ties.end() || done.empty() ? nullptr : &*found;
}

Plan plan_part(std::vector<Tie> ties, const Part& part) {
  return Planner(std::move(ties), part).make();
}

std::string cite(const Tie& tie) {
  return tie.where.empty() ? tie.what : fmt::format("{}: {}", tie.where, tie.what);
}

}  // namespace clushible::schedule
