#include "clushible/rollout/drain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/sys/process.hpp"

namespace clushible::rollout {
namespace {

using events::HostId;

constexpr base::Millis first_look_pause{500}, longest_look_pause{10'000};
// Before and after a run. During it, Slurm is waited for as long as the run may last.
constexpr base::Millis patience_with_slurm = std::chrono::minutes(2);
constexpr std::uint32_t most_vain_updates = 5;

std::size_t drain_limit(const config::Settings& settings, std::size_t whole) {
  const auto share = settings.rollout.max_drained.value_or(schedule::Share{10, true});
  return std::max<std::size_t>(1, share.of(whole));
}

}  // namespace

bool drains(const config::Settings& settings) {
  return settings.rollout.drain == config::Drain::slurm && !settings.runner.check &&
         settings.runner.inquiry.facts.empty();
}

slurm::Nodes nodes_to_drain(Preparation& preparation, Timeline& timeline,
                            const std::vector<std::string>& hosts) {
  for (const char* program : {"sinfo", "squeue", "scontrol"}) {
    if (!sys::find_program(program)) throw base::Error("--drain slurm needs {} on PATH", program);
  }
  std::optional<slurm::Nodes> nodes;
  for (const auto end = std::chrono::steady_clock::now() + patience_with_slurm; !nodes;) {
    try {
      nodes = slurm::read_nodes();
    } catch (const base::Error& error) {
      if (std::chrono::steady_clock::now() > end)
        throw base::Error("--drain cannot ask Slurm: {}", error.what());
      timeline.event(
          {{}, events::Notice{true, fmt::format("waiting for Slurm: {}", error.what())}});
      preparation.engine().pause(4 * first_look_pause);
    }
  }
  std::vector<std::string> unknown = hosts;
  std::erase_if(unknown, [&](auto& host) { return nodes->contains(host) || host == "localhost"; });
  if (!unknown.empty()) {
    throw base::Error(
        "Slurm has no node {}, so --drain cannot tell whether it has jobs; leave it out with -x",
        nodeset::fold(unknown));
  }
  return std::move(*nodes);
}

Drain::Drain(const config::Settings& settings, Timeline& timeline, HostLocks& locks,
             const events::RunStarted& start, const schedule::Job& job)
    : timeline_(timeline),
      locks_(locks),
      limit_(drain_limit(settings, job.targets.size())),
      rotation_({settings.runner.playbook, start.id}, limit_, job.targets),
      first_(job.plan.first) {
  for (const HostId host : job.hosts) open_[host];
}

void Drain::notice(bool warning, const std::string& text) {
  timeline_.event({std::max(now_, timeline_.state().elapsed()), events::Notice{warning, text}});
}

Drain::Answer Drain::ask_slurm(const std::vector<slurm::Update>& updates) {
  Answer answer;
  try {
    slurm::update_nodes(updates);
  } catch (const base::Error& error) {
    answer.trouble = error.what();
  }
  try {
    answer.nodes = slurm::read_nodes();
  } catch (const base::Error& error) {
    answer.trouble = error.what();
  }
  if (answer.nodes) answer.nodes->try_emplace("localhost", slurm::Node{.is_drained = true});
  return answer;
}

void Drain::note_endings(const std::vector<HostId>& waiting) {
  const state::RunState& state = timeline_.state();
  const std::set<HostId> still(waiting.begin(), waiting.end());
  std::erase_if(open_, [&](const auto& entry) {
    const auto& [id, attempts] = entry;
    if (still.contains(id)) return false;
    const state::Host& host = state.hosts()[id];
    const bool is_touched = attempts && host.attempts > *attempts && host.started;
    const bool is_unreached = host.state == events::HostState::unreachable &&
                              host.counters.changed + host.earlier_changes == 0;
    rotation_.end(state.name(id), succeeded(host.state) ? slurm::Ending::succeeded
                                  : !is_touched         ? slurm::Ending::untouched
                                  : is_unreached        ? slurm::Ending::unreached
                                                        : slurm::Ending::failed);
    return true;
  });
}

std::vector<std::string> Drain::due_among(const std::vector<HostId>& waiting) const {
  std::vector<HostId> due = waiting;
  std::erase_if(due, [&](HostId host) { return !std::ranges::binary_search(first_, host); });
  return timeline_.state().names(due.empty() ? waiting : due);
}

std::optional<slurm::Turn> Drain::take(const Answer& answer, const std::vector<std::string>& due) {
  const std::vector<slurm::Update> made = std::exchange(updates_, {});
  const bool was_away = std::exchange(is_away_, !answer.nodes);
  if (!answer.nodes) {
    if (!was_away) notice(true, "waiting for Slurm: " + answer.trouble);
    return std::nullopt;
  }
  slurm::Turn turn = rotation_.decide(*answer.nodes, due);
  updates_ = turn.updates;
  vain_updates_ = !made.empty() && made == updates_ ? vain_updates_ + 1 : 0;
  if (vain_updates_ >= most_vain_updates && failure_.empty()) {
    failure_ = fmt::format("Slurm does not let {} be drained or resumed{}{}", made.front().node,
                           answer.trouble.empty() ? "" : ": ", answer.trouble);
    notice(true, failure_);
  }
  return turn;
}

void Drain::act_on(const slurm::Turn& turn, schedule::Scheduler& scheduler) {
  const state::RunState& state = timeline_.state();
  locks_.release_finished();
  if (const auto names = nodeset::fold(turn.awaited);
      std::exchange(awaited_, names) != names && !names.empty()) {
    timeline_.log().relay("waiting for jobs on " + names);
  }
  if (!turn.ready.empty()) {
    const nodeset::NodeSet ready(turn.ready);
    std::vector<HostId> hosts = scheduler.held();
    std::erase_if(hosts, [&](HostId host) { return !ready.contains(state.name(host)); });
    for (const HostId host : hosts) open_[host] = state.hosts()[host].attempts;
    timeline_.log().relay("drained and idle: " + nodeset::fold(ready));
    scheduler.release(hosts);
  } else if (turn.awaited.empty() && !scheduler.held().empty()) {
    scheduler.stop(schedule::Stop::halt,
                   turn.blocking.size() < limit_
                       ? "Slurm no longer has it"
                       : fmt::format("{} must stay drained, and --max-drained allows {}",
                                     nodeset::fold(turn.blocking), limit_));
  }
}

bool Drain::advance(schedule::Scheduler& scheduler, base::Millis now) {
  now_ = now;
  if (!failure_.empty()) scheduler.stop(schedule::Stop::halt, failure_);
  if (scheduler.is_stopped() && !scheduler.held().empty()) {
    scheduler.release(std::vector(scheduler.held()));  // which ends them as not run
    return false;
  }
  if (scheduler.held().empty()) return true;
  if (!answer_.valid()) {
    note_endings(scheduler.held());
    if (now >= next_look_) answer_ = std::async(std::launch::async, ask_slurm, updates_);
    return false;
  }
  if (answer_.wait_for(base::Millis(0)) != std::future_status::ready) return false;
  const auto turn = take(answer_.get(), due_among(scheduler.held()));
  const bool goes_on = turn && vain_updates_ == 0 && (!updates_.empty() || !turn->ready.empty());
  pause_ =
      goes_on ? base::Millis(0) : std::clamp(pause_ * 5 / 4, first_look_pause, longest_look_pause);
  next_look_ = now + pause_;
  if (turn && updates_.empty()) act_on(*turn, scheduler);
  return false;
}

bool Drain::finish() {
  if (answer_.valid()) answer_.wait();
  updates_.clear();
  note_endings({});
  const auto end = std::chrono::steady_clock::now() + patience_with_slurm;
  for (vain_updates_ = 0; !rotation_.unsettled().empty() && vain_updates_ < most_vain_updates;) {
    if (!take(ask_slurm(updates_), {}) || vain_updates_ > 0) {
      if (std::chrono::steady_clock::now() > end) break;
      std::this_thread::sleep_for(first_look_pause);
    }
  }
  if (const auto left = rotation_.unsettled(); !left.empty()) {
    notice(true,
           fmt::format("{} may still be drained; the next run with --drain takes care of that",
                       nodeset::fold(left)));
    return false;
  }
  return failure_.empty();
}

}  // namespace clushible::rollout
