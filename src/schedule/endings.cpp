// How the attempts of a pass end, and what then becomes of their hosts.
#include <fmt/core.h>

#include <algorithm>

#include "pass.hpp"

namespace clushible::schedule {
namespace {

constexpr std::uint32_t faults_before_retiring = 3;

}  // namespace

void Pass::recap(Attempt& attempt, const messages::Recap& recap) {
  attempt.recapped = true;
  attempt.fault.clear();
  const auto settle = [&](const std::vector<HostId>& hosts, events::HostState state) {
    const events::Counters none;
    for (const HostId host : hosts) {
      const HostEntry& entry = ledger_.hosts[host];
      if (entry.stage == Stage::assigned && &attempts_.at(entry.attempt) == &attempt) {
        ledger_.end(host, state, {}, &none);
      }
    }
  };
  settle(recap.unmatched, events::HostState::unmatched);
  if (decision_.meets && !halted_) {
    settle(recap.spared, events::HostState::ok);
  }
  if (!recap.stats.empty()) {
    ledger_.emit(events::StatsSet{recap.stats});
  }
}

void Pass::close(events::AttemptId id, base::Millis safe_at) {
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
      // The batch has reported every host that it started, so this grant reached it after its
      // recap.
      ledger_.end({.host = host, .ending = messages::Ending::stopped});
    } else if (entry.stage == Stage::granted) {
      entry.free_at = safe_at;
      ledger_.leases_end = std::max(ledger_.leases_end, safe_at);
      ledger_.end(host, entry.seen.value_or(events::HostState::lost),
                  entry.seen ? "" : attempt.fault);
      lost.push_back(host);
    } else {
      entry.stage = Stage::waiting;
      orphans.push_back(host);
    }
  }
  ledger_.emit(events::AttemptEnded{id, attempt.recapped ? "" : attempt.fault});
  meeting_.lose(lost);
  if (!attempt.recapped && attempt.granted > 0) {
    meeting_.lose_variables();
  }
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
  reassign(orphans);
}

// Unstarted hosts go to the attempts that still take hosts, or else make batches of their own.
void Pass::reassign(const std::vector<HostId>& orphans) {
  const bool may_move = !is_fixed_ || decision_.needs_all_at_once();
  std::vector<events::AttemptId> open;
  for (const auto& [id, attempt] : attempts_) {
    const bool takes_hosts = decision_.meets || (may_move && !attempt.got_last);
    if (takes_hosts && !attempt.recapped && ledger_.runners[attempt.runner].capacity) {
      open.push_back(id);
    }
  }
  std::map<events::AttemptId, std::vector<HostId>> moves;
  std::vector<HostId> unplaced;
  std::size_t turn = 0;
  for (const HostId host : orphans) {
    std::size_t tried = 0;
    for (; tried < open.size(); ++tried) {
      const events::AttemptId id = open[turn++ % open.size()];
      if (ledger_.places.allows(host, attempts_[id].runner)) {
        moves[id].push_back(host);
        break;
      }
    }
    if (tried == open.size()) {
      unplaced.push_back(host);
    }
  }
  for (const auto& [id, hosts] : moves) {
    adopt(id, hosts);
  }
  if (unplaced.empty()) {
    return;
  }
  Partition plan{.unplaced = unplaced};
  if (decision_.meets) {
    meeting_.lose(unplaced);
  } else {
    Job job{.options = ledger_.job.options, .decision = ledger_.job.decision};
    job.options.nsets = std::min(job.options.nsets, 1U);
    plan = partition(job, unplaced, ledger_.places, ledger_.runners);
  }
  leftover_.insert(leftover_.end(), plan.unplaced.begin(), plan.unplaced.end());
  std::ranges::move(plan.batches, std::front_inserter(queue_));
}

void Pass::lose(RunnerId runner, const std::string& reason, base::Millis safe_at) {
  std::vector<events::AttemptId> lost;
  for (auto& [id, attempt] : attempts_) {
    if (attempt.runner == runner) {
      attempt.fault = fmt::format("runner {}: {}", ledger_.runners[runner].name, reason);
      lost.push_back(id);
    }
  }
  for (const events::AttemptId id : lost) {
    close(id, safe_at);
  }
}

void Pass::cancel(events::HostState state, const std::string& reason) {
  for (const HostId host : hosts_) {
    const HostEntry& entry = ledger_.hosts[host];
    if (entry.stage == Stage::granted) {
      ledger_.end(host, entry.seen.value_or(state), entry.seen ? "" : reason);
    } else if (entry.stage != Stage::ended) {
      ledger_.give_up(host, reason);
    }
  }
  for (const auto& [id, attempt] : std::exchange(attempts_, {})) {
    ledger_.emit(events::AttemptEnded{id, attempt.recapped ? "" : reason});
  }
  queue_.clear();
  leftover_.clear();
  halted_ = aborted_ = true;
}

void Pass::carry_out_stop() {
  // Hosts that observe each other must not go on without some of them.
  const bool is_one = decision_.meets || decision_.split == Split::none;
  if (is_one && ledger_.stop == Stop::interrupt) {
    ledger_.stop = Stop::halt;
  }
  const bool is_obeyed = aborted_ || (halted_ && ledger_.stop == Stop::halt);
  if (!ledger_.stop || is_obeyed || (is_one && ledger_.stop == Stop::close && !attempts_.empty())) {
    return;
  }
  abandon_queue();
  halted_ = ledger_.stop >= Stop::halt;
  aborted_ = ledger_.stop == Stop::abort;
  std::vector<events::AttemptId> idle;
  for (auto& [id, attempt] : attempts_) {
    for (const HostId host :
         halted_ || !attempt.due.empty() ? attempt.hosts : std::vector<HostId>{}) {
      if (ledger_.is_at(host, Stage::assigned, id)) {
        ledger_.give_up(host, ledger_.stop_reason);
      }
    }
    attempt.due.clear();
    if (halted_ || !attempt.begun) {
      send(id, messages::Halt{.runs_always = attempt.begun && !aborted_});
    }
    if (!attempt.begun) {
      attempt.recapped = true;
      idle.push_back(id);
    }
  }
  for (const events::AttemptId id : idle) {
    close(id, ledger_.now);
  }
}

}  // namespace clushible::schedule
