// Seeded fault schedules. A failure names its seed.
#include <doctest/doctest.h>

#include <array>
#include <numeric>
#include <random>

#include "../unit/schedule/decisions.hpp"
#include "simulation.hpp"

using namespace clushible;
using namespace std::chrono_literals;
using events::HostState;
using simulation::Simulation;

namespace {

class Dice {
 public:
  explicit Dice(std::uint32_t seed) : random_(seed) {}
  std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(random_() % limit); }
  bool one_in(std::size_t odds) { return below(odds) == 0; }

 private:
  std::mt19937 random_;
};

schedule::Job random_job(Dice& dice, std::size_t runners) {
  schedule::Job job;
  job.hosts.resize(1 + dice.below(40));
  std::iota(job.hosts.begin(), job.hosts.end(), 0);
  for (const auto host : job.hosts) job.targets.push_back("n" + std::to_string(host));
  job.decision = schedule::any_decision(dice.below(7));
  job.rejoin = 2s;
  schedule::Options& options = job.options;
  options.retries = dice.below(3);
  options.nsets = dice.one_in(4) ? 1 + dice.below(12) : 0;
  options.distribution = static_cast<schedule::Distribution>(dice.one_in(3) ? dice.below(3) : 0);
  options.forks = dice.one_in(2) ? 1 + dice.below(8) : 0;
  options.max_hosts = dice.one_in(3) ? 1 + dice.below(10) : 2048;
  options.canary = dice.one_in(6) ? 1 + dice.below(3) : 0;
  if (dice.one_in(8)) options.max_failures = schedule::Share{dice.below(3), false};
  if (dice.one_in(4) && job.decision.split != schedule::Split::none) {
    const auto name = [&] { return "r" + std::to_string(dice.below(runners)); };
    const std::string primary = name();
    // Batches that meet are all alive at once, and each needs a host in flight.
    options.max_hosts = std::max(options.max_hosts, static_cast<std::uint32_t>(runners));
    options.placement.push_back(
        {{job.targets.begin(), job.targets.begin() + std::ssize(job.targets) / 2},
         {primary},
         {primary, name()}});
  }
  return job;
}

void strike(Dice& dice, Simulation& fleet, std::size_t runners) {
  if (dice.one_in(25)) fleet.lose(dice.below(runners), 500ms * dice.below(5));
  if (dice.one_in(10)) fleet.rejoin(dice.below(runners));
  if (dice.one_in(30)) fleet.crash(dice.below(64));
  if (dice.one_in(300)) {
    fleet.scheduler().stop(static_cast<schedule::Stop>(dice.below(3)), "told to");
  }
  if (dice.one_in(1000)) fleet.cancel();
}

// What went wrong, if anything.
std::string trial(std::uint32_t seed, bool with_faults) {
  Dice dice(seed);
  std::vector<schedule::Runner> runners(1 + dice.below(5));
  schedule::Job job = random_job(dice, runners.size());
  for (std::size_t index = 0; index < runners.size(); ++index) {
    const messages::Probe probe{1.0 + dice.below(8), (1ULL + dice.below(8)) << 30, 1024, 1};
    runners[index].name = "r" + std::to_string(index);
    runners[index].capacity = capacity_of(runners[index].name, probe, job.options, 0);
  }
  const simulation::Costs costs{0.2 * dice.below(3), 0.02,          0.05, 0.3,
                                1 + dice.below(3),   dice.one_in(3)};
  if (costs.runs_once && job.decision.meets) {
    job.plan.unrepeatable = "run_once";
    job.options.canary = 0;
  }
  Simulation fleet(job, runners, costs);
  for (const auto host : job.hosts) {
    constexpr std::array mishaps{events::Outcome::failed, events::Outcome::unreachable,
                                 events::Outcome::timed_out};
    while (with_faults && dice.one_in(10)) fleet.fates[host].push_back(mishaps.at(dice.below(3)));
  }
  try {
    while (!fleet.scheduler().finished()) {
      if (fleet.now() > 10min) return "the run does not end";
      if (with_faults) strike(dice, fleet, runners.size());
      fleet.step(100ms);
    }
    fleet.step(100ms);
  } catch (const std::exception& broken) {
    return broken.what();
  }
  for (const auto host : job.hosts) {
    if (!fleet.states[host]) return "a host has no state";
    const bool is_ok = fleet.states[host] == HostState::ok;
    if (is_ok != (fleet.successes[host] == 1)) return "a state is not what happened";
    if (fleet.starts[host] > 1 + job.options.retries) return "a host was tried too often";
    if (!with_faults && !is_ok) return "a host was left out for no reason";
  }
  for (const auto& [place, count] : fleet.onces) {
    if (count > 1 || place.first != fleet.onces.begin()->first.first) return "run_once ran twice";
  }
  return {};
}

void try_seeds(std::uint32_t count, bool with_faults) {
  for (std::uint32_t seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    REQUIRE(trial(seed, with_faults) == std::string());
  }
}

}  // namespace

TEST_CASE("without faults every host succeeds, once") {
  try_seeds(2'000, false);
}

TEST_CASE("under faults each host gets its true state, within capacity, and the run ends") {
  try_seeds(10'000, true);
}
