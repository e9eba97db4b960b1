#include "ledger.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace clushible::schedule {

Ledger::Ledger(Job given, std::vector<Runner> all_runners)
    : job(std::move(given)),
      runners(std::move(all_runners)),
      places(job, runners),
      loads(runners.size()),
      hosts(job.targets.size()) {}

void Ledger::raise_stop(Stop how, const std::string& reason) {
  if (!stop || *stop < how) {
    stop = how;
    stop_reason = reason;
    emit(events::Notice{true, fmt::format("stopping: {}", reason)});
  }
}

void Ledger::admit(RunnerId runner, const Capacity& capacity) {
  runners[runner].capacity = capacity;
  loads[runner].faults = 0;
}

void Ledger::end(HostId host, events::HostState state, const std::string& reason,
                 const events::Counters* counters) {
  HostEntry& entry = hosts[host];
  entry.stage = Stage::ended;
  entry.state = state;
  entry.has_ended = true;
  if (entry.is_bystander) return;
  emit(events::HostEnded{host, state, reason, counters != nullptr,
                         counters != nullptr ? *counters : events::Counters{}});
}

void Ledger::end(const messages::Done& done) {
  using events::HostState;
  using messages::Ending;
  const bool has_changed = done.counters.changed > 0 || hosts[done.host].has_changed;
  HostState state = has_changed ? HostState::changed : HostState::ok;
  std::string reason;
  if (done.ending == Ending::timed_out) {
    state = HostState::timed_out;
  } else if (done.ending == Ending::lost) {
    state = HostState::lost;
    reason = done.reason;
  } else if (done.counters.failed > 0 && done.ending != Ending::recovered) {
    state = HostState::failed;
  } else if (done.counters.unreachable > 0) {
    state = HostState::unreachable;
  } else if (done.ending == Ending::unmatched) {
    state = HostState::unmatched;
  } else if (done.ending == Ending::stopped) {
    state = HostState::not_run;
    reason = stop >= Stop::halt ? stop_reason : "the playbook ended early, after others' failures";
    broke_off = broke_off || !hosts[done.host].is_bystander;
  }
  end(done.host, state, reason, &done.counters);
}

std::vector<HostId> Ledger::without_bystanders(std::vector<HostId> some) const {
  std::erase_if(some, [&](HostId host) { return hosts[host].is_bystander; });
  return some;
}

void Ledger::give_up(HostId host, const std::string& reason) {
  if (hosts[host].has_ended) {
    hosts[host].tries = ~0U;
    end(host, hosts[host].state, fmt::format("not tried again: {}", reason));
  } else {
    end(host, events::HostState::not_run, reason);
  }
}

bool Ledger::has_runner_for(HostId host) const {
  for (RunnerId runner = 0; runner < runners.size(); ++runner) {
    if (runners[runner].capacity && places.allows(host, runner)) {
      return true;
    }
  }
  return false;
}

std::uint32_t Ledger::room_on(RunnerId runner) const {
  const auto& capacity = runners[runner].capacity;
  if (!capacity || loads[runner].processes >= capacity->processes) {
    return 0;
  }
  const std::uint32_t own = capacity->forks - std::min(capacity->forks, loads[runner].forks);
  const std::uint32_t most = job.options.max_hosts;
  return most == 0 ? own : std::min(own, most - std::min(most, forks));
}

}  // namespace clushible::schedule
