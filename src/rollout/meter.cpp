#include "clushible/rollout/meter.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clushible/journal/history.hpp"

namespace clushible::rollout {
namespace {

constexpr base::Millis first_plain_line{10'000};
constexpr base::Millis longest_silence{300'000};

}  // namespace

Meter::Meter(const Timeline& timeline, progress::Display& display, base::Paint paint, bool is_shown)
    : timeline_(timeline),
      display_(display),
      paint_(paint),
      next_shown_(display.terminal() ? base::Millis{0} : first_plain_line),
      is_shown_(is_shown) {}

void Meter::tick(base::Millis now) {
  moment_.now = now;
  const state::RunState& state = timeline_.state();
  const auto window = display_.window();
  if (!state.started() || is_suspended_ || !is_shown_ || now < next_shown_) return;
  if (!std::exchange(has_estimate_, true)) {
    moment_.expected_results = journal::expected_results(timeline_.recorder().store(), state.run());
  }
  if (!display_.terminal()) {
    display_.print(fmt::format("clushible: {}\n", progress::plain_line(state, moment_)));
    next_shown_ = now + std::clamp(now / 2, 2 * first_plain_line, longest_silence);
  } else if (window) {
    // However large the fleet, drawing gets a twentieth of the time.
    const auto began = std::chrono::steady_clock::now();
    display_.draw(progress::frame(state, moment_, *window, paint_));
    const auto took = std::chrono::steady_clock::now() - began;
    next_shown_ = now + std::chrono::duration_cast<base::Millis>(20 * took);
  }
}

void Meter::suspend() {
  is_suspended_ = true;
  display_.clear();
}

void Meter::show_running() {
  const state::RunState& state = timeline_.state();
  std::string text;
  for (const auto& line : progress::running_lines(state, std::max(moment_.now, state.elapsed()))) {
    text += fmt::format("  {}\n", line);
  }
  display_.print(text.empty() ? "clushible: no host is running\n"
                              : "clushible: still running:\n" + text);
}

}  // namespace clushible::rollout
