#include "simulation.hpp"

#include <algorithm>
#include <stdexcept>

#include "clushible/base/overloaded.hpp"

namespace clushible::simulation {
namespace {

using events::Outcome;

void hold(bool promise, const char* otherwise) {
  if (!promise) throw std::logic_error(otherwise);
}

}  // namespace

Simulation::Simulation(schedule::Job job, std::vector<schedule::Runner> runners, Costs costs)
    : states(job.targets.size()),
      starts(job.targets.size()),
      successes(job.targets.size()),
      job_(std::move(job)),
      runners_(std::move(runners)),
      costs_(costs),
      scheduler_(job_, runners_),
      busy_until_(job_.targets.size()),
      is_lost_(runners_.size()) {}

void Simulation::remove(AttemptId id, Millis gone_at) {
  for (const auto& [host, fate] : batches_.at(id).own) busy_until_[host] = gone_at;
  batches_.erase(id);
}

void Simulation::lose(RunnerId runner, Millis lease) {
  if (is_lost_[runner]) return;
  is_lost_[runner] = true;
  for (auto next = batches_.begin(); next != batches_.end();) {
    const auto batch = next++;
    if (batch->second.runner == runner) remove(batch->first, now_ + lease);
  }
  scheduler_.lose(runner, "silent", now_ + lease);
}

void Simulation::rejoin(RunnerId runner) {
  const auto& capacity = runners_[runner].capacity;
  if (!is_lost_[runner] || !capacity) return;
  is_lost_[runner] = false;
  scheduler_.join(runner, *capacity);
  scheduler_.ready(runner);
}

void Simulation::crash(std::size_t nth_batch) {
  if (batches_.empty()) return;
  const auto place = static_cast<std::ptrdiff_t>(nth_batch % batches_.size());
  const AttemptId id = std::next(batches_.begin(), place)->first;
  remove(id, now_);
  scheduler_.report(id, messages::Closed{});
}

void Simulation::cancel() {
  scheduler_.cancel(events::HostState::not_run, "cancelled");
  batches_.clear();
}

void Simulation::take(Batch& batch, const messages::Grant& grant) {
  hold(batch.is_claiming, "a grant that was not claimed");
  for (const HostId host : grant.hosts) {
    hold(busy_until_[host] <= now_, "a host is in two attempts");
    busy_until_[host] = Millis::max();
    ++starts[host];
    auto& coming = fates[host];
    batch.own[host] = coming.empty() ? Outcome::ok : coming.front();
    if (!coming.empty()) coming.pop_front();
    batch.queue.push_back(host);
  }
  batch.is_claiming = false;
  batch.got_last = grant.last;
}

void Simulation::arrive(AttemptId id, Batch& batch, Phase phase) {
  batch.phase = phase;
  messages::Arrival arrival{
      {static_cast<std::int32_t>(batch.round), static_cast<std::int32_t>(phase)}};
  arrival.ends_step = phase == Phase::after_once;
  if (phase == Phase::before_once && !batch.own.empty()) {
    arrival.count = static_cast<std::uint32_t>(batch.own.size());
    arrival.once = batch.own.begin()->first;
  }
  scheduler_.report(id, arrival);
}

void Simulation::release(AttemptId id, Batch& batch, const messages::Release& release) {
  hold(batch.phase != Phase::starting && batch.phase != Phase::working, "an early release");
  if (batch.phase == Phase::before_once) {
    if (release.last && batch.own.contains(*release.last)) ++onces[{batch.start.pass, batch.round}];
    batch.phase = Phase::in_once;
  } else if (batch.phase == Phase::after_once) {
    arrive(id, batch, Phase::meeting);
  } else if (++batch.round < costs_.rounds) {
    begin_round(id, batch);
  } else {
    finish(id, batch);
  }
}

void Simulation::handle_signal(const schedule::Send& send) {
  if (const auto* start = std::get_if<messages::Start>(&send.order)) {
    hold(!is_lost_[send.runner], "a batch on a lost runner");
    hold(start->forks > 0 && !start->limit.empty(), "a batch without forks or hosts");
    const Millis delay(static_cast<std::int64_t>(costs_.start * 1000));
    batches_[send.attempt] = {send.runner, *start, now_ + delay};
    return;
  }
  const auto found = batches_.find(send.attempt);
  if (found == batches_.end()) return;
  Batch& batch = found->second;
  std::visit(
      base::Overloaded{[&](const messages::Grant& grant) { take(batch, grant); },
                       [&](const messages::Release& what) { release(send.attempt, batch, what); },
                       [&](const messages::Halt&) { batch.halted = true; }, [](const auto&) {}},
      send.order);
}

void Simulation::begin_round(AttemptId id, Batch& batch) {
  batch.phase = Phase::working;
  batch.got_last = false;
  for (const auto& [host, fate] : batch.own) batch.queue.push_back(host);
  batch.is_claiming = true;
  const auto all = static_cast<std::uint32_t>(batch.start.limit.size());
  scheduler_.report(
      id, !is_shared(batch.start.split)
              ? messages::Claim{0, all, true}
              : messages::Claim{batch.round, batch.start.forks, false, batch.start.limit});
}

void Simulation::report_done(AttemptId id, Batch& batch, HostId host, bool is_whole) {
  const Outcome fate = is_whole ? batch.own.at(host) : Outcome::ok;
  messages::Done done{host, is_whole ? messages::Ending::finished : messages::Ending::stopped};
  done.counters.failed = fate == Outcome::failed ? 1 : 0;
  done.counters.unreachable = fate == Outcome::unreachable ? 1 : 0;
  if (fate == Outcome::timed_out) done.ending = messages::Ending::timed_out;
  successes[host] += is_whole && fate == Outcome::ok ? 1 : 0;
  scheduler_.finish_task(host, fate);
  scheduler_.report(id, done);
  busy_until_[host] = now_;
  batch.own.erase(host);
}

void Simulation::finish(AttemptId id, Batch& batch) {
  while (!batch.own.empty()) report_done(id, batch, batch.own.begin()->first, false);
  scheduler_.report(id, messages::Recap{});
  scheduler_.report(id, messages::Closed{});
  remove(id, now_);
}

// Playbooks a second that the batch would get through with cores to spare.
double Simulation::appetite(const Batch& batch) const {
  const double alone = costs_.main + costs_.worker + costs_.wait;
  return std::min(static_cast<double>(batch.left.size()) / alone, 1 / std::max(costs_.main, 1e-9));
}

void Simulation::work(AttemptId id, Batch& batch, double seconds) {
  const std::uint32_t rounds = batch.start.meets ? costs_.rounds : 1;
  const double each =
      appetite(batch) * seconds * rounds / std::max(1.0, static_cast<double>(batch.left.size()));
  for (auto host = batch.left.begin(); host != batch.left.end();) {
    if ((host->second -= each) > 0) {
      ++host;
      continue;
    }
    if (batch.round + 1 == rounds || batch.own.at(host->first) != Outcome::ok) {
      report_done(id, batch, host->first, true);
    }
    host = batch.left.erase(host);
  }
  for (; !batch.queue.empty() && batch.left.size() < batch.start.forks; batch.queue.pop_front()) {
    batch.left[batch.queue.front()] = 1;
  }
  const auto free = static_cast<std::uint32_t>(batch.start.forks - batch.left.size());
  if (!batch.got_last && !batch.is_claiming && free > 0) {
    batch.is_claiming = true;
    scheduler_.report(id, messages::Claim{batch.round, free});
  } else if (batch.got_last && batch.left.empty() && batch.start.meets) {
    arrive(id, batch, costs_.runs_once ? Phase::before_once : Phase::meeting);
  } else if (batch.got_last && batch.left.empty()) {
    finish(id, batch);
  }
}

void Simulation::check_capacity() const {
  std::map<RunnerId, std::uint32_t> forks, processes;
  std::uint32_t total = 0;
  for (const auto& [id, batch] : batches_) {
    if (batch.halted && batch.own.empty()) continue;
    const schedule::Capacity capacity =
        runners_[batch.runner].capacity.value_or(schedule::Capacity{});
    total += batch.start.forks;
    hold((forks[batch.runner] += batch.start.forks) <= capacity.forks, "too many forks");
    hold(++processes[batch.runner] <= capacity.max_processes, "too many processes");
  }
  hold(job_.options.max_hosts == 0 || total <= job_.options.max_hosts, "--max-hosts is exceeded");
}

void Simulation::step(Millis span) {
  std::vector<RunnerId> retired;
  for (const schedule::Action& action : scheduler_.advance(now_)) {
    if (const auto* send = std::get_if<schedule::Send>(&action)) {
      handle_signal(*send);
    } else if (const auto* retire = std::get_if<schedule::Retire>(&action)) {
      retired.push_back(retire->runner);
    } else if (const auto* ended =
                   std::get_if<events::HostEnded>(&std::get<events::Event>(action).what)) {
      states[ended->host] = ended->state;
    }
  }
  for (const RunnerId runner : retired) lose(runner, Millis{0});
  check_capacity();

  std::vector<double> demand(runners_.size());
  for (const auto& [id, batch] : batches_) {
    demand[batch.runner] += appetite(batch) * (costs_.main + costs_.worker);
  }
  now_ += span;
  for (auto next = batches_.begin(); next != batches_.end();) {
    auto& [id, batch] = *next++;
    const double cores = runners_[batch.runner].capacity.value_or(schedule::Capacity{}).cores;
    if (batch.halted) {
      finish(id, batch);
    } else if (batch.phase == Phase::starting && now_ >= batch.ready_at) {
      begin_round(id, batch);
    } else if (batch.phase == Phase::in_once) {
      arrive(id, batch, Phase::after_once);
    } else if (batch.phase == Phase::working) {
      work(id, batch,
           std::chrono::duration<double>(span).count() * cores /
               std::max(cores, demand[batch.runner]));
    }
  }
}

}  // namespace clushible::simulation
