#include "wave.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clushible/base/overloaded.hpp"

namespace clushible::schedule {
namespace {

constexpr std::uint32_t faults_before_retiring = 3;
// A new process on an idle runner pays only if another has this many hosts still to start.
constexpr std::size_t hosts_worth_a_process = 8;

model::Part part_in(Mode mode) {
  switch (mode) {
    case Mode::independent:
      return model::Part::independent;
    case Mode::coordinated:
      return model::Part::coordinated;
    case Mode::lockstep:
      return model::Part::lockstep;
    default:
      return model::Part::alone;
  }
}

}  // namespace

Wave::Wave(Ledger& ledger, std::uint32_t number, std::vector<HostId> hosts)
    : ledger_(ledger), mode_(ledger.job.decision.mode), number_(number), hosts_(std::move(hosts)) {
  Partition plan = partition(ledger.job, hosts_, ledger.places, ledger.runners);
  is_fixed_ = plan.is_fixed;
  for (std::string& notice : plan.notices) {
    ledger.emit(model::Notice{false, std::move(notice)});
  }
  for (const HostId host : plan.unplaced) {
    ledger.give_up(host, ledger.job.options.placement.empty()
                             ? "no usable runner is left"
                             : "no runner that is allowed for it can be used");
  }
  meeting_.lose(plan.unplaced);
  for (Batch& batch : plan.batches) {
    if (meets(mode_)) {
      start(batch.runner, batch.forks, std::move(batch.hosts));
    } else {
      queue_.push_back(std::move(batch));
    }
  }
}

void Wave::send(model::AttemptId id, model::Order order) {
  ledger_.actions.emplace_back(Send{attempts_.at(id).runner, id, std::move(order)});
}

void Wave::start(RunnerId runner, std::uint32_t forks, std::vector<HostId> hosts) {
  const model::AttemptId id = ledger_.attempts++;
  Attempt& attempt = attempts_[id];
  attempt.runner = runner;
  attempt.forks = forks;
  attempt.started = ledger_.now;
  attempt.hosts = hosts;
  for (const HostId host : hosts) {
    ledger_.hosts[host].stage = Stage::assigned;
    ledger_.hosts[host].attempt = id;
  }
  if (meets(mode_)) {
    meeting_.join(id);
  } else {
    attempt.due.assign(hosts.begin(), hosts.end());
    order_by_duration(attempt.due);
  }
  ++ledger_.loads[runner].processes;
  ledger_.loads[runner].forks += forks;
  ledger_.forks += forks;
  const model::Part part = part_in(mode_);
  const Capacity capacity = ledger_.runners[runner].capacity.value_or(Capacity{});
  const std::uint64_t sure =
      (std::uint64_t{forks} * capacity.sure_forks + capacity.forks - 1) / capacity.forks;
  send(id, model::Start{part, number_, forks, part == model::Part::alone ? hosts : hosts_,
                        static_cast<std::uint32_t>(sure)});
  ledger_.emit(model::AttemptStarted{id, ledger_.runners[runner].name, std::move(hosts)});
}

// Each batch goes to its planned runner if that has room, and otherwise to the least busy that has.
void Wave::start_queued() {
  std::vector<RunnerId> free;
  for (RunnerId runner = 0; runner < ledger_.runners.size() && !queue_.empty(); ++runner) {
    if (ledger_.room_on(runner) > 0) {
      free.push_back(runner);
    }
  }
  for (auto batch = queue_.begin(); batch != queue_.end() && !free.empty();) {
    const auto rank = [&](RunnerId runner) {
      return std::pair(is_fixed_ ? ledger_.loads[runner].processes : 0, runner != batch->runner);
    };
    std::optional<RunnerId> best;
    for (const RunnerId runner : free) {
      // A sliver of forks would hold the whole batch up.
      const bool has_room =
          ledger_.loads[runner].processes == 0 || ledger_.room_on(runner) * 2 >= batch->forks;
      const auto is_welcome = [&](HostId host) {
        return mode_ == Mode::whole ? ledger_.places.allows(host, runner)
                                    : ledger_.prefers(host, runner);
      };
      if (has_room && (!best || rank(runner) < rank(*best)) &&
          std::ranges::all_of(batch->hosts, is_welcome)) {
        best = runner;
      }
    }
    if (!best) {
      ++batch;
      continue;
    }
    start(*best, std::min(batch->forks, ledger_.room_on(*best)), std::move(batch->hosts));
    batch = queue_.erase(batch);
    std::erase_if(free, [&](RunnerId runner) { return ledger_.room_on(runner) == 0; });
  }
  if (attempts_.empty()) {
    for (const Batch& batch : std::exchange(queue_, {})) {
      leftover_.insert(leftover_.end(), batch.hosts.begin(), batch.hosts.end());
    }
  }
}

// Runners that came late, or whose batches have ended, take over from those that are behind.
void Wave::use_idle_runners() {
  for (RunnerId runner = 0; runner < ledger_.runners.size(); ++runner) {
    const Load& load = ledger_.loads[runner];
    bool may_come = false;
    if (load.processes > 0 || !load.ready || ledger_.room_on(runner) == 0) {
      continue;
    }
    Attempt* victim = victim_for(runner, may_come);
    if (victim != nullptr && (!victim->begun || victim->due.size() >= hosts_worth_a_process)) {
      start(runner, ledger_.room_on(runner),
            take_from(*victim, runner, (victim->due.size() + 1) / 2));
    }
  }
  std::vector<model::AttemptId> needless;
  for (const auto& [id, attempt] : attempts_) {
    if (!attempt.begun && attempt.due.empty()) {
      needless.push_back(id);
    }
  }
  for (const model::AttemptId id : needless) {
    send(id, model::Halt{});
    attempts_[id].recapped = true;
    close(id, ledger_.now);
  }
}

void Wave::recap(Attempt& attempt, const model::Recap& recap) {
  attempt.recapped = true;
  attempt.fault.clear();
  const auto settle = [&](const std::vector<HostId>& hosts, model::HostState state) {
    const model::Counters none;
    for (const HostId host : hosts) {
      const HostEntry& entry = ledger_.hosts[host];
      if (entry.stage == Stage::assigned && &attempts_.at(entry.attempt) == &attempt) {
        ledger_.end(host, state, {}, &none);
      }
    }
  };
  settle(recap.unmatched, model::HostState::unmatched);
  if (meets(mode_) && !halted_) {
    settle(recap.spared, model::HostState::ok);
  }
  if (!recap.stats.empty()) {
    ledger_.emit(model::StatsSet{recap.stats});
  }
}

void Wave::close(model::AttemptId id, base::Millis safe_at) {
  Attempt attempt = std::move(attempts_.at(id));
  attempts_.erase(id);
  Load& load = ledger_.loads[attempt.runner];
  --load.processes;
  load.forks -= attempt.forks;
  ledger_.forks -= attempt.forks;
  if (!attempt.recapped && attempt.fault.empty()) {
    attempt.fault = "ansible-playbook was killed";
  }

  std::vector<HostId> lost, orphans;
  for (const HostId host : attempt.hosts) {
    HostEntry& entry = ledger_.hosts[host];
    if (entry.attempt != id || entry.stage == Stage::ended || entry.stage == Stage::waiting) {
      continue;
    }
    if (attempt.recapped) {
      // It has told of every host that it started. A grant may have crossed its last word.
      ledger_.end({.host = host, .ending = model::Ending::stopped});
    } else if (entry.stage == Stage::granted) {
      entry.free_at = safe_at;
      ledger_.end(host, entry.seen.value_or(model::HostState::lost),
                  entry.seen ? "" : attempt.fault);
      lost.push_back(host);
    } else {
      entry.stage = Stage::waiting;
      orphans.push_back(host);
    }
  }
  ledger_.emit(model::AttemptEnded{id, attempt.recapped ? "" : attempt.fault});
  meeting_.lose(lost);
  if (meeting_.leave(id)) {
    ledger_.raise_stop(
        Stop::halt, fmt::format("a task that runs once for all hosts was lost with its batch: {}",
                                attempt.fault));
  }
  load.faults = attempt.recapped ? 0 : load.faults + 1;
  if (load.faults >= faults_before_retiring && ledger_.runners[attempt.runner].capacity) {
    ledger_.runners[attempt.runner].capacity.reset();
    ledger_.actions.emplace_back(Retire{attempt.runner, attempt.fault});
  }
  rehome(orphans);
}

// Unstarted hosts go to the attempts that still take hosts, or else make batches of their own.
void Wave::rehome(const std::vector<HostId>& orphans) {
  std::vector<model::AttemptId> open;
  for (const auto& [id, attempt] : attempts_) {
    const bool takes_hosts = meets(mode_) || (!is_fixed_ && !attempt.got_last);
    if (takes_hosts && !attempt.recapped && ledger_.runners[attempt.runner].capacity) {
      open.push_back(id);
    }
  }
  std::map<model::AttemptId, std::vector<HostId>> moves;
  std::vector<HostId> homeless;
  std::size_t turn = 0;
  for (const HostId host : orphans) {
    std::size_t tried = 0;
    for (; tried < open.size(); ++tried) {
      const model::AttemptId id = open[turn++ % open.size()];
      if (ledger_.places.allows(host, attempts_[id].runner)) {
        moves[id].push_back(host);
        break;
      }
    }
    if (tried == open.size()) {
      homeless.push_back(host);
    }
  }
  for (const auto& [id, hosts] : moves) {
    adopt(id, hosts);
  }
  if (homeless.empty()) {
    return;
  }
  Partition plan{.unplaced = homeless};
  if (meets(mode_)) {
    meeting_.lose(homeless);
  } else {
    Job job{.options = ledger_.job.options, .decision = ledger_.job.decision};
    job.options.nsets = std::min(job.options.nsets, 1U);
    plan = partition(job, homeless, ledger_.places, ledger_.runners);
  }
  leftover_.insert(leftover_.end(), plan.unplaced.begin(), plan.unplaced.end());
  std::ranges::move(plan.batches, std::front_inserter(queue_));
}

void Wave::report(model::AttemptId id, model::Report report) {
  const auto found = attempts_.find(id);
  if (found == attempts_.end()) {
    return;
  }
  Attempt& attempt = found->second;
  const auto is_own = [&](HostId host) {
    return ledger_.hosts[host].stage == Stage::granted && ledger_.hosts[host].attempt == id;
  };
  std::visit(base::Overloaded{
                 [&](model::Claim& what) { claim(attempt, std::move(what)); },
                 [&](model::Arrival& what) { meeting_.arrive(id, std::move(what)); },
                 [&](const model::Turned& what) { meeting_.turned(what.host); },
                 [&](const model::Done& what) {
                   if (is_own(what.host)) {
                     ++attempt.finished;
                     ledger_.end(what);
                   }
                 },
                 [&](const model::Recap& what) { recap(attempt, what); },
                 [&](const model::Abort& what) { ledger_.raise_stop(Stop::halt, what.reason); },
                 [&](const model::Fault& what) {
                   if (attempt.fault.empty()) attempt.fault = what.reason;
                 },
                 [&](const model::Closed&) { close(id, ledger_.now); },
             },
             report);
}

void Wave::lose(RunnerId runner, const std::string& reason, base::Millis safe_at) {
  std::vector<model::AttemptId> lost;
  for (auto& [id, attempt] : attempts_) {
    if (attempt.runner == runner) {
      attempt.fault = fmt::format("runner {}: {}", ledger_.runners[runner].name, reason);
      lost.push_back(id);
    }
  }
  for (const model::AttemptId id : lost) {
    close(id, safe_at);
  }
}

void Wave::cancel(model::HostState state, const std::string& reason) {
  for (const HostId host : hosts_) {
    const HostEntry& entry = ledger_.hosts[host];
    if (entry.stage == Stage::granted) {
      ledger_.end(host, entry.seen.value_or(state), entry.seen ? "" : reason);
    } else if (entry.stage != Stage::ended) {
      ledger_.give_up(host, reason);
    }
  }
  for (const auto& [id, attempt] : std::exchange(attempts_, {})) {
    ledger_.emit(model::AttemptEnded{id, attempt.recapped ? "" : reason});
  }
  queue_.clear();
  leftover_.clear();
}

void Wave::obey_stop() {
  // Hosts that observe each other must not go on without some of them.
  const bool is_one = meets(mode_) || mode_ == Mode::whole;
  if (is_one && ledger_.stop == Stop::interrupt) {
    ledger_.stop = Stop::halt;
  }
  if (!ledger_.stop || halted_ || (is_one && ledger_.stop == Stop::close && !attempts_.empty())) {
    return;
  }
  for (const Batch& batch : std::exchange(queue_, {})) {
    leftover_.insert(leftover_.end(), batch.hosts.begin(), batch.hosts.end());
  }
  halted_ = ledger_.stop == Stop::halt;
  std::vector<model::AttemptId> idle;
  for (auto& [id, attempt] : attempts_) {
    for (const HostId host :
         halted_ || !attempt.due.empty() ? attempt.hosts : std::vector<HostId>{}) {
      if (is_assigned(host, id)) {
        ledger_.give_up(host, ledger_.stop_reason);
      }
    }
    attempt.due.clear();
    if (halted_ || !attempt.begun) {
      send(id, model::Halt{});
    }
    if (!attempt.begun) {
      attempt.recapped = true;
      idle.push_back(id);
    }
  }
  for (const model::AttemptId id : idle) {
    close(id, ledger_.now);
  }
}

void Wave::advance() {
  obey_stop();
  if (halted_) {
    return;
  }
  start_queued();
  serve_claims();
  if (mode_ == Mode::independent && !is_fixed_) {
    use_idle_runners();
    start_queued();
  }
  for (auto& [id, order] : meeting_.take_orders()) {
    send(id, std::move(order));
  }
}

}  // namespace clushible::schedule
