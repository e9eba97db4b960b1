// NCAR's published case (doi:10.5281/zenodo.10223412) and ten times that, under the original's
// policy and under ours. All its figures are simulated; see docs/internals/performance.md.
//
//   simulate_site STOCK_MAIN STOCK_WORKER OUR_MAIN OUR_WORKER
//
// The arguments are runner CPU for one host of one playbook, in any one unit. They give the
// proportions, and the published run of 256 nodes gives the scale.
#include <fmt/core.h>

#include <numeric>

#include "simulation.hpp"

using namespace clushible;
using simulation::Costs;

namespace {

constexpr double node_alone = 90, small_run = 242;  // seconds
constexpr std::uint32_t runner_count = 9, original_forks = 192, small_fleet = 256;

double seconds_for(std::uint32_t nodes, bool is_original, const Costs& costs) {
  schedule::Job job{.hosts = std::vector<events::HostId>(nodes)};
  std::iota(job.hosts.begin(), job.hosts.end(), 0);
  job.targets.resize(nodes);
  job.decision = {is_original ? schedule::Split::independent : schedule::Split::free, !is_original};
  job.options.max_hosts = 1024;  // where their shared storage saturated
  if (is_original) {
    job.options.max_hosts = 0;
    job.options.forks = original_forks;
    job.options.nsets = std::max(runner_count, (nodes + original_forks - 1) / original_forks);
  }
  const messages::Probe probe{original_forks / 4.0, 256ULL << 30, 16384, 1};
  schedule::Capacity capacity = capacity_of("", probe, job.options, 0);
  if (is_original) capacity.processes = 1;
  simulation::Simulation fleet(job, std::vector(runner_count, schedule::Runner{"", capacity}),
                               costs);
  while (!fleet.scheduler().finished()) fleet.step(base::Millis{250});
  return std::chrono::duration<double>(fleet.now()).count();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("four costs are needed");
  const auto costs_of = [&](int first, double scale, double wait) {
    return Costs{2.4, std::stod(argv[first]) * scale, std::stod(argv[first + 1]) * scale, wait, 5};
  };
  const auto wait_at = [&](double scale) {
    const Costs stock = costs_of(1, scale, 0);
    return std::max(node_alone - stock.main - stock.worker, 0.0);
  };
  double low = 0, high = node_alone / std::stod(argv[1]);
  for (int halving = 0; halving < 20; ++halving) {
    const double scale = (low + high) / 2;
    const bool is_quick =
        seconds_for(small_fleet, true, costs_of(1, scale, wait_at(scale))) < small_run;
    (is_quick ? low : high) = scale;
  }
  const Costs stock = costs_of(1, low, wait_at(low)), ours = costs_of(3, low, wait_at(low));
  fmt::print(
      "simulation; for each node, {:.1f} s of waiting and runner CPU (main + workers) of\n"
      "{:.1f} + {:.1f} s stock, or {:.1f} + {:.1f} s accelerated\n\n"
      " nodes  original  clushible --no-accelerate  clushible  (minutes)\n",
      stock.wait, stock.main, stock.worker, ours.main, ours.worker);
  for (const std::uint32_t nodes : {small_fleet, 2'500U, 25'000U}) {
    fmt::print("{:6}{:10.1f}{:27.1f}{:11.1f}\n", nodes, seconds_for(nodes, true, stock) / 60,
               seconds_for(nodes, false, stock) / 60, seconds_for(nodes, false, ours) / 60);
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "simulate_site STOCK_MAIN STOCK_WORKER OUR_MAIN OUR_WORKER: {}\n",
             error.what());
  return 1;
}
