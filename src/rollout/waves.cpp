#include "clushible/rollout/waves.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/rollout/policy.hpp"

namespace clushible::rollout {
namespace {

constexpr std::size_t quoted_lines = 10;
constexpr base::Millis time_to_terminate{10'000};
constexpr base::Millis command_poll{50};

}  // namespace

Waves::Waves(const config::Settings& settings, Timeline& timeline, HostLocks& locks,
             std::vector<selection::Wave> groups)
    : settings_(settings), timeline_(timeline), locks_(locks), groups_(std::move(groups)) {}

void Waves::notice(bool warning, const std::string& text) {
  timeline_.event({now_, events::Notice{warning, text}});
}

bool Waves::begin_wave(schedule::Scheduler& scheduler) {
  const state::RunState& state = timeline_.state();
  for (hosts_.clear(); hosts_.empty() && next_ < groups_.size(); ++next_) {
    std::ranges::copy_if(scheduler.held(), std::back_inserter(hosts_), [&](events::HostId host) {
      return groups_[next_].hosts.contains(state.name(host));
    });
  }
  if (hosts_.empty()) return false;
  name_ = groups_[next_ - 1].group;
  const std::string nodes = state.folded(hosts_);
  notice(false, fmt::format("wave {} of {}, @{}: {}", next_, groups_.size(), name_, nodes));
  stage_ = Stage::before;
  const hooks::Options& options = settings_.hooks;
  if (settings_.runner.check) {
    if (!options.before_wave.empty() || !options.after_wave.empty()) {
      notice(false, "a check runs no command before or after a wave");
    }
    return true;
  }
  const std::vector<std::string> environment{"CLUSHIBLE_NODES=" + nodes, "CLUSHIBLE_WAVE=" + name_,
                                             "CLUSHIBLE_RUN=" + state.run().id};
  try {
    if (!options.after_wave.empty()) {
      after_.emplace(options.after_wave, environment, locks_.descriptor());
    }
    if (!options.before_wave.empty())
      before_.emplace(options.before_wave, environment).release("", "");
  } catch (const base::Error& error) {
    failure_ = fmt::format("a command of wave @{} did not start: {}", name_, error.what());
    has_failed_command_ = true;
  }
  return true;
}

bool Waves::await(hooks::WaveCommand& command, std::string_view flag) {
  const auto status = command.poll([&](std::string_view line) {
    timeline_.log().relay(fmt::format("{} @{}: {}", flag, name_, line));
    last_lines_.emplace_back(line);
    if (last_lines_.size() > quoted_lines) last_lines_.pop_front();
  });
  if (!status) return false;
  const auto lines = std::exchange(last_lines_, {});
  if (*status == 0 || std::exchange(terminated_at_, {})) return true;
  has_failed_command_ = true;
  notice(true, fmt::format("{} of @{} exited with {}{}{}", flag, name_, *status,
                           lines.empty() ? "" : ":\n", fmt::join(lines, "\n")));
  if (failure_.empty()) failure_ = fmt::format("{} of @{} failed", flag, name_);
  return true;
}

// The command may drain nodes for days, so a run that has been stopped terminates it.
bool Waves::await_before(bool is_stopped) {
  if (before_ && is_stopped && (!terminated_at_ || now_ > *terminated_at_ + time_to_terminate)) {
    before_->terminate();
    terminated_at_ = now_;
  }
  if (before_ && !await(*before_, "--before-wave")) return false;
  before_.reset();
  terminated_at_.reset();
  return true;
}

void Waves::end_playbook() {
  const state::RunState& state = timeline_.state();
  const auto [ok, failed, fatal] = judge_wave(state, hosts_);
  if (failure_.empty() && !fatal.empty()) {
    failure_ = fmt::format("wave @{} failed on {}", name_, state.folded(fatal));
  }
  if (after_) after_->release(state.folded(ok), state.folded(failed));
  stage_ = Stage::after;
}

bool Waves::await_after() {
  if (after_ && !await(*after_, "--after-wave")) return false;
  after_.reset();
  locks_.release_finished();
  stage_ = Stage::between;
  return true;
}

bool Waves::advance(schedule::Scheduler& scheduler, base::Millis now) {
  now_ = now;
  if (stage_ == Stage::playbook) end_playbook();
  if (stage_ == Stage::after && !await_after()) return false;
  if (stage_ == Stage::between) {
    if (scheduler.held().empty()) return true;
    if (!failure_.empty() && !scheduler.is_stopped())
      scheduler.stop(schedule::Stop::halt, failure_);
    if (scheduler.is_stopped() || !begin_wave(scheduler)) {
      scheduler.release(std::vector(scheduler.held()));  // which ends them as not run
      return false;
    }
  }
  if (!await_before(scheduler.is_stopped())) return false;
  if (!failure_.empty()) scheduler.stop(schedule::Stop::halt, failure_);
  scheduler.release(hosts_);
  stage_ = Stage::playbook;
  return false;
}

bool Waves::finish() {
  const auto wait_for = [&](auto&& is_over) {
    now_ = std::max(now_, timeline_.state().elapsed());
    for (; !is_over(); now_ += command_poll) std::this_thread::sleep_for(command_poll);
  };
  if (stage_ == Stage::between) return !has_failed_command_;
  if (stage_ == Stage::before) wait_for([&] { return await_before(true); });
  if (stage_ != Stage::after) end_playbook();
  wait_for([&] { return await_after(); });
  return !has_failed_command_;
}

}  // namespace clushible::rollout
