#include "clushible/progress/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace clushible::progress {
namespace {

// The first hosts to finish tend to have few tasks, so their mean only gradually replaces the
// expected number.
double results_expected(const state::RunState& state, Moment moment) {
  double finished = 0;
  double pending = 0;
  for (const auto& host : state.hosts()) {
    finished += host.started && succeeded(host.state) ? 1 : 0;
    pending += host.ended || host.failure ? 0 : 1;
  }
  const double trust = moment.expected_results > 0 ? pending / 4 : 0;
  if (finished + trust == 0) return 0;
  return (finished * state.results_per_host() + trust * moment.expected_results) /
         (finished + trust);
}

}  // namespace

Estimate estimate(const state::RunState& state, Moment moment) {
  const auto expected = results_expected(state, moment);
  constexpr double nearly = 0.99;  // a host may have more tasks than the others
  double done = 0;
  double spared = 0;  // work that failed or locked hosts will never do
  for (const auto& host : state.hosts()) {
    const auto part = expected > 0 ? std::min(nearly, host.results / expected) : 0;
    const bool over = host.ended || host.failure;
    done += over ? 1 : part;
    if (over && !(host.started && succeeded(host.state))) spared += 1 - part;
  }
  const auto total = static_cast<double>(state.hosts().size());
  Estimate guess{total > 0 ? done / total : 0};
  const auto worked = done - spared;
  if (state.attempts().empty() || worked <= total / 20 || done >= total) return guess;
  const auto spent = static_cast<double>((moment.now - state.attempts()[0].began).count());
  guess.left = base::Millis{std::llround(std::max(spent, 0.0) * (total - done) / worked)};
  return guess;
}

}  // namespace clushible::progress
