#include "clushible/schedule/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "clushible/base/text.hpp"
#include "clushible/events/names.hpp"
#include "pass.hpp"

namespace clushible::schedule {

using events::HostState;

namespace {

// Why no host can have a pass of its own now; empty if one can.
std::string why_not_again(const Ledger& ledger) {
  const Plan& plan = ledger.job.plan;
  if (ledger.broke_off) return "the playbook ended early";
  if (!plan.unrepeatable.empty()) return plan.unrepeatable + " needs hosts that are done";
  std::vector<HostId> failed;
  for (HostId host = 0; host < ledger.hosts.size(); ++host) {
    const HostEntry& entry = ledger.hosts[host];
    if (entry.has_ended && entry.state == events::HostState::failed) failed.push_back(host);
  }
  const messages::Tie* tie = tie_to_failed(plan, failed);
  return tie == nullptr ? "" : cite(*tie) + " depends on hosts that have failed";
}

// A second run of a `run_once` task might give another result than the other hosts have had.
void drop_leaders(Ledger& ledger, std::vector<HostId>& again) {
  std::vector<HostId> done;
  for (HostId host = 0; host < ledger.hosts.size(); ++host) {
    const HostEntry& entry = ledger.hosts[host];
    const bool stands_by =
        !entry.has_ended && !std::ranges::binary_search(ledger.job.plan.down, host);
    if (stands_by || (entry.has_ended && succeeded(entry.state))) done.push_back(host);
  }
  std::erase_if(again, [&](HostId host) {
    const messages::Tie* tie = tie_led_by(ledger.job.plan, host, done);
    if (tie == nullptr) return false;
    ledger.emit(events::Notice{true, fmt::format("not trying {} again: {} would run a second time",
                                                 ledger.job.targets[host], cite(*tie))});
    return true;
  });
}

}  // namespace

Scheduler::Scheduler(Job job, std::vector<Runner> runners)
    : ledger_(std::make_unique<Ledger>(std::move(job), std::move(runners))),
      rest_(ledger_->job.hosts) {
  const std::uint32_t canary = ledger_->job.options.canary;
  canaries_wanted_ = canary < rest_.size() ? canary : 0;
  if (ledger_->job.holds_hosts) held_.swap(rest_);
}

Scheduler::~Scheduler() = default;

Partition Scheduler::preview() const {
  return partition(ledger_->job, ledger_->job.hosts, ledger_->places, ledger_->runners);
}

void Scheduler::join(RunnerId runner, const Capacity& capacity) {
  ledger_->admit(runner, capacity);
}

void Scheduler::ready(RunnerId runner) {
  ledger_->loads[runner].ready = true;
}

void Scheduler::lose(RunnerId runner, const std::string& reason, base::Millis safe_at) {
  ledger_->runners[runner].capacity.reset();
  ledger_->loads[runner].ready = false;
  ledger_->loads[runner].lost_at = ledger_->now;
  if (pass_) {
    pass_->lose(runner, reason, safe_at);
  }
}

void Scheduler::report(events::AttemptId attempt, messages::Report report) {
  if (pass_) {
    pass_->report(attempt, std::move(report));
  }
}

void Scheduler::finish_task(events::HostId host, events::Outcome outcome) {
  HostEntry& entry = ledger_->hosts[host];
  entry.has_changed = entry.has_changed || outcome == events::Outcome::changed;
  std::optional<HostState>& seen = entry.seen;
  if (outcome == events::Outcome::unreachable && !seen) {
    seen = HostState::unreachable;
  }
  if (seen || (outcome != events::Outcome::failed && outcome != events::Outcome::timed_out)) {
    return;
  }
  seen = outcome == events::Outcome::failed ? HostState::failed : HostState::timed_out;
  if (std::exchange(entry.has_failed, true)) return;
  ++failures_;
  const auto& limit = ledger_->job.options.max_failures;
  if (limit && failures_ > limit->of(ledger_->job.hosts.size())) {
    stop(Stop::halt, fmt::format("more hosts failed than --max-failures {}{} allows", limit->value,
                                 limit->percent ? "%" : ""));
  }
}

void Scheduler::stop(Stop how, const std::string& reason) {
  ledger_->raise_stop(how, reason);
}

void Scheduler::cancel(HostState state, const std::string& reason) {
  stop(Stop::halt, reason);
  if (pass_) {
    pass_->cancel(state, reason);
  }
  if (const base::Millis left = std::exchange(ledger_->leases_end, {}) - ledger_->now;
      left.count() > 0) {
    ledger_->emit(
        events::Notice{true, fmt::format("a lost runner may work on its hosts for another {}",
                                         base::format_duration(left))});
  }
  std::ranges::copy(std::exchange(held_, {}), std::back_inserter(rest_));
}

void Scheduler::release(const std::vector<HostId>& hosts) {
  const std::set<HostId> released(hosts.begin(), hosts.end());
  const auto is_released = [&](HostId host) { return released.contains(host); };
  rest_.clear();
  std::ranges::copy_if(held_, std::back_inserter(rest_), is_released);
  std::erase_if(held_, is_released);
}

void Scheduler::leave_out(HostId host, const std::string& reason) {
  if (std::erase(held_, host) > 0) ledger_->end(host, HostState::locked, reason);
}

bool Scheduler::is_stopped() const {
  return ledger_->stop.has_value();
}

void Scheduler::choose_retries() {
  const Job& job = ledger_->job;
  std::vector<HostId> again;
  std::ranges::copy_if(current_, std::back_inserter(again), [&](HostId host) {
    const HostEntry& entry = ledger_->hosts[host];
    const bool is_transient = entry.state == HostState::lost ||
                              entry.state == HostState::timed_out ||
                              entry.state == HostState::unreachable;
    return entry.stage == Stage::ended && is_transient && entry.tries <= job.options.retries;
  });
  if (again.empty() || ledger_->stop) {
    return;
  }
  if (const std::string why = why_not_again(*ledger_); !why.empty()) {
    ledger_->emit(events::Notice{
        true, fmt::format("not trying {} again: {}", base::counted(again.size(), "host"), why)});
    return;
  }
  drop_leaders(*ledger_, again);
  if (again.empty()) return;
  next_.insert(next_.end(), again.begin(), again.end());
  const base::Millis pause = job.options.pause_after(ledger_->hosts[again.front()].tries);
  retry_at_ = ledger_->now + pause;
  const auto is_free_by_then = [&](HostId host) {
    return ledger_->hosts[host].free_at < retry_at_;
  };
  if (pause.count() > 0 && std::ranges::all_of(again, is_free_by_then)) {
    ledger_->emit(events::Notice{
        false, fmt::format("trying {} again after a pause of {}",
                           base::counted(again.size(), "host"), base::format_duration(pause))});
  }
}

void Scheduler::end_pass() {
  const std::string& tie = ledger_->job.plan.unrepeatable;
  const bool may_repeat = !pass_->touched_hosts() || (tie.empty() && !ledger_->broke_off);
  const auto leftover = pass_->leftover();
  pass_->finish();
  choose_retries();
  for (const HostId host : leftover) {
    if (may_repeat) {
      next_.push_back(host);
    } else {
      ledger_->give_up(host, "its batch was lost before it started, and no other could take it");
    }
  }
  std::ranges::sort(next_);
  pass_.reset();
}

// A canary that is unreachable, or in no play, has tested nothing, so another host replaces it. But
// one that is unreachable after a change may have been cut off by that.
void Scheduler::judge_canaries() {
  for (const HostId host : std::exchange(canaries_, {})) {
    const HostState state = ledger_->hosts[host].state;
    if (state == HostState::ok || state == HostState::changed) {
      --canaries_wanted_;
    } else if (state == HostState::unreachable ? ledger_->hosts[host].has_changed
                                               : state != HostState::unmatched) {
      stop(Stop::halt, fmt::format("the canary {} did not succeed", ledger_->job.targets[host]));
    }
  }
  const auto end =
      canaries_wanted_ == 0 || ledger_->stop
          ? rest_.end()
          : rest_.begin() + std::min<std::ptrdiff_t>(canaries_wanted_, std::ssize(rest_));
  next_.assign(rest_.begin(), end);
  rest_.erase(rest_.begin(), end);
  if (canaries_wanted_ > 0) {
    canaries_ = next_;
  }
  for (const HostId host : ledger_->job.plan.in_every_pass) {
    if (!next_.empty() && ledger_->hosts[host].has_ended) next_.push_back(host);
  }
}

bool Scheduler::begin_pass() {
  Ledger& ledger = *ledger_;
  if (next_.empty()) {
    judge_canaries();
  }
  if (ledger.stop) {
    for (const HostId host : std::exchange(next_, {})) {
      if (ledger.hosts[host].stage != Stage::ended) {
        ledger.give_up(host, ledger.stop_reason);
      }
    }
    return !rest_.empty();
  }
  base::Millis lost_at{0};
  for (const Load& load : ledger.loads) {
    lost_at = std::max(lost_at, load.lost_at);
  }
  const bool may_rejoin =
      passes_ > 0 && ledger.job.options.retries > 0 && ledger.now < lost_at + ledger.job.rejoin;
  const auto must_wait = [&](HostId host) {
    return ledger.now < ledger.hosts[host].free_at || (may_rejoin && !ledger.has_runner_for(host));
  };
  const bool was_waiting = std::exchange(is_waiting_, std::ranges::any_of(next_, must_wait));
  if (is_waiting_ && !was_waiting) {
    ledger.emit(
        events::Notice{false, fmt::format("waiting up to {} to try {} again: for a lost "
                                          "runner's lease to run out, or for a runner to come back",
                                          base::format_duration(ledger.job.rejoin),
                                          base::counted(next_.size(), "host"))});
  }
  if (next_.empty() || is_waiting_ || ledger.now < retry_at_) {
    return false;
  }
  current_.clear();
  for (const HostId host : std::exchange(next_, {})) {
    // One that cannot be tried again keeps the results of its last try.
    if (ledger.hosts[host].stage != Stage::ended || ledger.has_runner_for(host)) {
      ledger.hosts[host].stage = Stage::waiting;
      current_.push_back(host);
    }
  }
  if (!current_.empty()) {
    pass_ = std::make_unique<Pass>(ledger, passes_++, current_);
  }
  return true;
}

std::vector<Action> Scheduler::advance(base::Millis now) {
  ledger_->now = now;
  while (pass_ || begin_pass()) {
    if (pass_) {
      pass_->advance();
      if (!pass_->over()) {
        break;
      }
      end_pass();
    }
  }
  const bool awaits_lease = have_all_ended() || (pass_ && ledger_->job.decision.meets);
  if (awaits_lease && std::max(now, announced_lease_) < ledger_->leases_end) {
    announced_lease_ = ledger_->leases_end;
    ledger_->emit(events::Notice{
        false, fmt::format("waiting {} for a lost runner's lease to run out, since it may still be "
                           "working on its hosts",
                           base::format_duration(announced_lease_ - now))});
  }
  return std::exchange(ledger_->actions, {});
}

bool Scheduler::finished() const {
  return have_all_ended() && ledger_->now >= ledger_->leases_end;
}

bool Scheduler::holds(events::AttemptId attempt, events::HostId host) const {
  return ledger_->is_at(host, Stage::granted, attempt) && !ledger_->hosts[host].is_bystander;
}

std::vector<std::pair<events::AttemptId, RunnerId>> Scheduler::live_attempts() const {
  std::vector<std::pair<events::AttemptId, RunnerId>> live;
  if (pass_) {
    for (const auto& [id, attempt] : pass_->attempts()) {
      live.emplace_back(id, attempt.runner);
    }
  }
  return live;
}

}  // namespace clushible::schedule
