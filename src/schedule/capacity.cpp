#include "clushible/schedule/capacity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace clushible::schedule {
namespace {

constexpr std::uint64_t process_memory = 200ULL << 20;
constexpr std::uint64_t worker_memory = 40ULL << 20;  // with its ssh, and that one's master
constexpr std::uint64_t worker_descriptors = 8;
constexpr std::uint64_t spare_descriptors = 128;
// The least that a batch and one host in flight need. Threads count as processes.
constexpr std::uint64_t batch_descriptors = 44, least_worker_descriptors = 4;
constexpr std::uint64_t batch_processes = 10, worker_processes = 5;
constexpr std::uint64_t forks_per_core = 32;      // for work that waits
constexpr std::uint32_t sure_forks_per_core = 4;  // for work that computes

std::uint32_t at_least_one(std::uint64_t value) {
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(value, 1, 1 << 20));
}

}  // namespace

std::string why_too_small(const messages::Probe& probe) {
  if (const auto least = batch_descriptors + least_worker_descriptors; probe.descriptors < least) {
    return fmt::format("it may open only {} files, and Ansible needs {}; raise `ulimit -n` there",
                       probe.descriptors, least);
  }
  if (const auto least = batch_processes + worker_processes; probe.processes < least) {
    return fmt::format(
        "it may start only {} more processes, and Ansible needs {}; raise `ulimit -u` or pids.max "
        "there",
        probe.processes, least);
  }
  return {};
}

Capacity capacity_of(const std::string& runner, const messages::Probe& probe,
                     const Options& options, std::uint32_t site_forks) {
  Capacity capacity;
  const double cores = std::clamp(probe.cores, 0.01, 4096.0);
  capacity.cores = static_cast<std::uint32_t>(std::ceil(cores));
  capacity.power = cores * std::clamp(probe.speed, 0.01, 1000.0);

  // One Ansible process keeps about three cores of workers busy, but only one core if its tasks run
  // inline.
  const std::uint64_t fit =
      std::min(probe.memory / 4 / process_memory, probe.processes / 4 / batch_processes);
  const std::uint64_t busy = std::max(std::min(capacity.cores, 4U), capacity.cores / 2);
  capacity.processes = at_least_one(std::min(busy, fit));
  capacity.max_processes = at_least_one(std::min<std::uint64_t>(fit, 8 + capacity.cores));

  if (options.forks > 0) {
    capacity.forks = options.forks;
  } else if (options.fscale > 0) {
    capacity.forks = at_least_one(std::uint64_t{options.fscale} * capacity.cores);
  } else if (site_forks > 0) {
    capacity.forks = site_forks;
  } else {
    const std::uint64_t descriptors =
        probe.descriptors - std::min(probe.descriptors, spare_descriptors);
    capacity.forks = at_least_one(
        std::min({forks_per_core * capacity.cores, probe.memory / 4 * 3 / worker_memory,
                  descriptors / worker_descriptors}));
  }
  if (const auto own = options.runner_forks.find(runner); own != options.runner_forks.end()) {
    const bool is_explicit = options.forks > 0 || options.fscale > 0;
    capacity.forks =
        at_least_one(is_explicit ? std::min(capacity.forks, own->second) : own->second);
  }
  // Beyond these limits tasks fail rather than slow down, so they hold whatever was asked for.
  const auto room = [](std::uint64_t limit, std::uint64_t taken, std::uint64_t each) {
    return at_least_one((limit - std::min(limit, taken)) / each);
  };
  capacity.forks = std::min(
      {capacity.forks, room(probe.descriptors, batch_descriptors, least_worker_descriptors),
       room(probe.processes, batch_processes * capacity.processes, worker_processes)});
  const bool is_automatic = options.forks == 0 && options.fscale == 0 && site_forks == 0;
  capacity.sure_forks = is_automatic
                            ? std::min(capacity.forks, sure_forks_per_core * capacity.cores)
                            : capacity.forks;
  capacity.processes = std::min(capacity.processes, capacity.forks);
  capacity.max_processes = std::min(capacity.max_processes, capacity.forks);
  return capacity;
}

}  // namespace clushible::schedule
