#include "clushible/schedule/partition.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "decisions.hpp"

using namespace clushible;
using namespace clushible::schedule;

namespace {

constexpr std::uint64_t gigabyte = 1ULL << 30;
using Sizes = std::vector<std::size_t>;

Partition plan_for(std::size_t targets, const std::vector<double>& cores, const Options& options,
                   const Decision& decision = {}) {
  Job job{.options = options, .decision = decision, .hosts = std::vector<HostId>(targets)};
  std::iota(job.hosts.begin(), job.hosts.end(), 0);
  for (const HostId host : job.hosts) job.targets.push_back("n" + std::to_string(host));
  std::vector<Runner> runners;
  for (const double count : cores) {
    const std::string name = "r" + std::to_string(runners.size());
    runners.push_back({name, capacity_of(name, {count, 64 * gigabyte, 16384, 1}, options, 0)});
  }
  return partition(job, job.hosts, PlacementIndex(job, runners), runners);
}

Sizes sizes(const Partition& plan) {
  Sizes found;
  for (const Batch& batch : plan.batches) found.push_back(batch.hosts.size());
  return found;
}

}  // namespace

TEST_CASE("a runner is sized by the scarcest of cores, memory and descriptors") {
  CHECK(capacity_of("r", {64, 4 * gigabyte, 1024, 1}, {}, 0).forks == 76);
  CHECK(capacity_of("r", {64, 4 * gigabyte, 1024, 1}, {}, 0).processes == 5);
  CHECK(capacity_of("r", {64, 400 * gigabyte, 1024, 1}, {}, 0).forks == 112);
  CHECK(capacity_of("r", {0.05, 0, 0, 0}, {}, 0).forks == 1);
}

TEST_CASE("explicit forks beat fscale, which beats ansible.cfg") {
  const messages::Probe probe{8, 64 * gigabyte, 16384, 1};
  CHECK(capacity_of("r", probe, {.forks = 7, .fscale = 2}, 5).forks == 7);
  CHECK(capacity_of("r", probe, {.fscale = 2}, 5).forks == 16);
  CHECK(capacity_of("r", probe, {}, 5).forks == 5);
  CHECK(capacity_of("r", probe, {.forks = 7, .runner_forks = {{"r", 3}}}, 5).forks == 3);
}

TEST_CASE("only automatic forks give way to a busy runner") {
  const messages::Probe probe{8, 64 * gigabyte, 16384, 1};
  CHECK(capacity_of("r", probe, {}, 0).forks == 256);
  CHECK(capacity_of("r", probe, {}, 0).sure_forks == 32);
  CHECK(capacity_of("r", probe, {.forks = 100}, 0).sure_forks == 100);
}

TEST_CASE("there are never more batches than targets") {
  CHECK(sizes(plan_for(2, {2, 2, 2, 2, 2}, {})) == Sizes{1, 1});
  CHECK(sizes(plan_for(2, {2}, {.nsets = 5})) == Sizes{1, 1});
}

TEST_CASE("scatter and pack make consecutive batches") {
  const auto scattered = plan_for(10, {2}, {.nsets = 3, .distribution = Distribution::scatter});
  CHECK(sizes(scattered) == Sizes{4, 3, 3});
  CHECK(scattered.batches[1].hosts == std::vector<HostId>{4, 5, 6});
  CHECK(sizes(plan_for(10, {2}, {.forks = 4, .distribution = Distribution::pack})) ==
        Sizes{4, 4, 2});
  CHECK(sizes(plan_for(10, {2}, {.distribution = Distribution::pack})) == Sizes{8, 2});
}

TEST_CASE("a slow runner gets less from the start") {
  CHECK(sizes(plan_for(96, {0.45, 0.45, 0.45, 0.05}, {})) == Sizes{31, 31, 31, 3});
}

TEST_CASE("batches are disjoint and cover the targets") {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto below = [&](std::uint32_t limit) {
    return static_cast<std::uint32_t>(random() % limit);
  };
  for (int trial = 0; trial < 500; ++trial) {
    const std::size_t targets = 1 + below(200);
    const Options options{.forks = below(9),
                          .nsets = below(2) * below(30),
                          .distribution = static_cast<Distribution>(below(3)),
                          .max_hosts = below(40)};
    const std::vector<double> cores(1 + below(6), 1 + below(16));
    std::vector<HostId> all;
    for (const Batch& batch : plan_for(targets, cores, options, any_decision(below(7))).batches) {
      REQUIRE_FALSE(batch.hosts.empty());
      all.insert(all.end(), batch.hosts.begin(), batch.hosts.end());
    }
    std::ranges::sort(all);
    REQUIRE(all.size() == targets);
    REQUIRE(std::ranges::adjacent_find(all) == all.end());
  }
}
