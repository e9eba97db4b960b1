#include "clushible/schedule/partition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>

#include "clushible/base/text.hpp"

namespace clushible::schedule {
namespace {

// A second process on a runner is worth its start-up only above this many hosts.
constexpr std::size_t hosts_per_process = 8;
// Runners above this fraction of the best one's power count as equal, since probes are noisy.
constexpr double equal_power = 0.7;

std::size_t ceiling(std::size_t count, std::size_t size) {
  return (count + size - 1) / size;
}

// The owner of each of `count` items, interleaved and in proportion to `weights`. Every owner gets
// one before any gets two.
std::vector<std::size_t> deal(std::size_t count, const std::vector<double>& weights) {
  using Turn = std::pair<double, std::size_t>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (std::size_t owner = 0; owner < weights.size(); ++owner) {
    turns.emplace(-weights[owner], owner);
  }
  std::vector<std::size_t> owners, held(weights.size());
  while (owners.size() < count) {
    const std::size_t owner = turns.top().second;
    turns.pop();
    owners.push_back(owner);
    turns.emplace((static_cast<double>(++held[owner]) + 0.5) / weights[owner], owner);
  }
  return owners;
}

// Only interleaved batches share the work of a `serial` round, or of a play on a range of the
// hosts.
std::vector<std::vector<HostId>> divide(const std::vector<HostId>& hosts,
                                        const std::vector<double>& weights, bool interleaved) {
  std::vector<std::size_t> owners = deal(hosts.size(), weights);
  if (!interleaved) {
    std::ranges::sort(owners);
  }
  std::vector<std::vector<HostId>> parts(weights.size());
  for (std::size_t index = 0; index < hosts.size(); ++index) {
    parts[owners[index]].push_back(hosts[index]);
  }
  return parts;
}

class Partitioner {
 public:
  Partitioner(const Job& job, const PlacementIndex& places, const std::vector<Runner>& runners)
      : options_(job.options), decision_(job.decision), places_(places), runners_(runners) {}

  Partition run(const std::vector<HostId>& hosts) {
    std::map<std::size_t, std::vector<HostId>> by_rule;
    for (const HostId host : hosts) {
      by_rule[places_.rule_of(host)].push_back(host);
    }
    result_.is_fixed = options_.nsets > 0 || options_.distribution != Distribution::automatic ||
                       !is_shared(decision_.split);
    if (decision_.split == Split::none) {
      keep_whole(hosts);
      return result_;
    }
    for (const auto& [rule, members] : by_rule) {
      std::vector<RunnerId> choices = places_.choices(rule, runners_);
      choices.resize(std::min<std::size_t>(choices.size(), max_hosts()));
      if (choices.empty()) {
        result_.unplaced.insert(result_.unplaced.end(), members.begin(), members.end());
      } else if (result_.is_fixed) {
        cut(members, choices, ceiling(options_.nsets * members.size(), hosts.size()));
      } else {
        share_out(members, choices);
      }
    }
    for (const auto& [runner, share] : shares_) {
      const std::size_t count =
          std::clamp<std::size_t>(share.size() / hosts_per_process, 1, capacity(runner).processes);
      for (auto& part : divide(share, std::vector(count, 1.0), decision_.meets)) {
        result_.batches.push_back({std::move(part), runner});
      }
    }
    if (decision_.needs_all_at_once()) {
      fit_all_at_once();
    }
    give_forks();
    return result_;
  }

 private:
  const Capacity& capacity(RunnerId runner) const { return runners_[runner].capacity.value(); }
  std::size_t max_hosts() const { return options_.max_hosts > 0 ? options_.max_hosts : ~0U; }

  std::vector<double> powers(const std::vector<RunnerId>& choices) const {
    std::vector<double> found;
    found.reserve(choices.size());
    for (const RunnerId runner : choices) {
      found.push_back(capacity(runner).power);
    }
    const double best = std::ranges::max(found);
    std::ranges::replace_if(
        found, [&](double power) { return power > best * equal_power; }, best);
    return found;
  }

  void keep_whole(const std::vector<HostId>& hosts) {
    const auto rank = [&](RunnerId id) {
      const bool is_home = !decision_.needs_home.empty() && runners_[id].name == options_.localhost;
      return std::pair(is_home, capacity(id).power);
    };
    std::optional<RunnerId> best;
    for (RunnerId id = 0; id < runners_.size(); ++id) {
      const auto is_allowed = [&](HostId host) { return places_.allows(host, id); };
      if (runners_[id].capacity && (!best || rank(id) > rank(*best)) &&
          std::ranges::all_of(hosts, is_allowed)) {
        best = id;
      }
    }
    if (!best) {
      result_.unplaced = hosts;
      return;
    }
    if (options_.nsets > 1) {
      result_.notices.push_back(fmt::format("1 batch instead of --nsets {}", options_.nsets));
    }
    result_.batches.push_back({hosts, *best});
    give_forks();
  }

  void share_out(const std::vector<HostId>& hosts, const std::vector<RunnerId>& choices) {
    const auto parts = divide(hosts, powers(choices), decision_.meets);
    for (std::size_t index = 0; index < parts.size(); ++index) {
      if (!parts[index].empty()) {
        auto& share = shares_[choices[index]];
        share.insert(share.end(), parts[index].begin(), parts[index].end());
      }
    }
  }

  std::size_t pack_size(const std::vector<RunnerId>& choices) const {
    std::size_t cores = ~0U;
    for (const RunnerId runner : choices) {
      cores = std::min<std::size_t>(cores, capacity(runner).cores);
    }
    return options_.forks > 0 ? options_.forks
                              : cores * (options_.fscale > 0 ? options_.fscale : 4);
  }

  void cut(const std::vector<HostId>& hosts, const std::vector<RunnerId>& choices,
           std::size_t count) {
    std::vector<std::vector<HostId>> parts;
    if (count == 0 && options_.distribution == Distribution::pack) {
      pack_ = pack_size(choices);
      parts.resize(ceiling(hosts.size(), pack_));
      for (std::size_t index = 0; index < hosts.size(); ++index) {
        parts[index / pack_].push_back(hosts[index]);
      }
    } else {
      if (count == 0) {
        const std::size_t enough = hosts.size() / hosts_per_process / choices.size();
        for (const RunnerId runner : choices) {
          count += std::clamp<std::size_t>(enough, 1, capacity(runner).processes);
        }
      }
      parts = divide(hosts, std::vector(std::min(count, hosts.size()), 1.0), false);
    }
    const auto owners = deal(parts.size(), powers(choices));
    for (std::size_t index = 0; index < parts.size(); ++index) {
      result_.batches.push_back({std::move(parts[index]), choices[owners[index]]});
    }
  }

  // Batches that wait for each other are all alive at once. Those beyond the limits are joined to
  // others.
  void fit_all_at_once() {
    std::map<RunnerId, std::vector<std::size_t>> kept;
    std::vector<Batch> batches;
    std::map<RunnerId, std::size_t> seen;
    for (const Batch& batch : result_.batches) {
      seen[batch.runner] = 0;
    }
    const std::size_t each = std::max<std::size_t>(1, max_hosts() / std::max(seen.size(), 1UL));
    for (Batch& batch : result_.batches) {
      auto& own = kept[batch.runner];
      const std::size_t room = std::min<std::size_t>(each, capacity(batch.runner).max_processes);
      if (own.size() < room && batches.size() < max_hosts()) {
        own.push_back(batches.size());
        batches.push_back(std::move(batch));
      } else if (own.empty()) {
        for (const HostId host : batch.hosts) {
          const auto taker = std::ranges::find_if(
              batches, [&](const Batch& other) { return places_.allows(host, other.runner); });
          (taker == batches.end() ? result_.unplaced : taker->hosts).push_back(host);
        }
      } else {
        auto& hosts = batches[own[seen[batch.runner]++ % own.size()]].hosts;
        hosts.insert(hosts.end(), batch.hosts.begin(), batch.hosts.end());
      }
    }
    if (result_.is_fixed && batches.size() < result_.batches.size()) {
      result_.notices.push_back(
          fmt::format("{} instead of {}: they must all run at once, and no more fit",
                      base::counted(batches.size(), "batch"), result_.batches.size()));
    }
    result_.batches = std::move(batches);
  }

  // The forks of a runner go to those of its batches that run together, scaled to --max-hosts.
  void give_forks() {
    std::map<RunnerId, std::size_t> together;
    for (const Batch& batch : result_.batches) {
      ++together[batch.runner];
    }
    std::size_t total = 0, processes = 0;
    for (auto& [runner, count] : together) {
      const Capacity& limits = capacity(runner);
      if (!decision_.needs_all_at_once()) {
        const std::size_t packs = pack_ > 0 ? std::max(1UL, limits.forks / pack_) : count;
        count = std::min<std::size_t>({count, limits.processes, packs});
      }
      total += limits.forks;
      processes += count;
    }
    std::map<RunnerId, std::size_t> given;
    for (Batch& batch : result_.batches) {
      const std::size_t count = together[batch.runner];
      std::size_t forks = capacity(batch.runner).forks;
      if (total > max_hosts()) {
        // Each process gets one, and the rest go by capacity.
        const std::size_t rest = max_hosts() - std::min(max_hosts(), processes);
        forks = count + (forks - count) * rest / std::max(total - processes, 1UL);
      }
      batch.forks = (forks + count - 1 - given[batch.runner]++ % count) / count;
    }
  }

  const Options& options_;
  const Decision& decision_;
  const PlacementIndex& places_;
  const std::vector<Runner>& runners_;
  std::map<RunnerId, std::vector<HostId>> shares_;
  std::size_t pack_ = 0;
  Partition result_;
};

}  // namespace

Partition partition(const Job& job, const std::vector<HostId>& hosts, const PlacementIndex& places,
                    const std::vector<Runner>& runners) {
  return Partitioner(job, places, runners).run(hosts);
}

}  // namespace clushible::schedule
