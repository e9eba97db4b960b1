#include "pass.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "clushible/base/overloaded.hpp"

namespace clushible::schedule {
namespace {

// Starting a process on an idle runner is worth it only if another has this many hosts waiting.
constexpr std::size_t hosts_worth_a_process = 8;

// Batches are cut from this order, and bystanders are little work. So each gets its share of both.
std::vector<HostId> spread_among(const std::vector<HostId>& hosts,
                                 const std::vector<HostId>& bystanders) {
  std::vector<HostId> all;
  std::size_t taken = 0;
  for (std::size_t index = 0; index < hosts.size(); ++index) {
    all.push_back(hosts[index]);
    for (; taken < bystanders.size() * (index + 1) / hosts.size(); ++taken) {
      all.push_back(bystanders[taken]);
    }
  }
  return all;
}

}  // namespace

Pass::Pass(Ledger& ledger, std::uint32_t number, const std::vector<HostId>& hosts)
    : ledger_(ledger), decision_(ledger.job.decision), number_(number), hosts_(hosts) {
  if (!ledger.job.plan.ties.empty()) add_bystanders();
  describe_home();
  Partition plan =
      partition(ledger.job, spread_among(hosts, common_.bystanders), ledger.places, ledger.runners);
  is_fixed_ = plan.is_fixed;
  for (std::string& notice : plan.notices) {
    ledger.emit(events::Notice{false, std::move(notice)});
  }
  for (const HostId host : plan.unplaced) {
    ledger.give_up(host, ledger.job.options.placement.empty()
                             ? "no usable runner is left"
                             : "no runner that is allowed for it can be used");
  }
  meeting_.lose(plan.unplaced);
  for (Batch& batch : plan.batches) {
    if (decision_.needs_all_at_once()) {
      start(batch.runner, batch.forks, std::move(batch.hosts));
    } else {
      queue_.push_back(std::move(batch));
    }
  }
}

void Pass::add_bystanders() {
  const Plan& plan = ledger_.job.plan;
  const std::set<HostId> worked(hosts_.begin(), hosts_.end());
  const bool needs_all = plan.reads_others();
  const std::vector<HostId> witnesses = needs_all ? std::vector<HostId>() : plan.witnesses();
  std::vector<HostId> down;
  hosts_.clear();
  for (HostId host = 0; host < ledger_.hosts.size(); ++host) {
    HostEntry& entry = ledger_.hosts[host];
    const bool is_bystander = !worked.contains(host);
    if (is_bystander && !needs_all && !std::ranges::binary_search(witnesses, host)) continue;
    const bool is_down = entry.has_ended
                             ? is_bystander && entry.state == events::HostState::unreachable
                             : std::ranges::binary_search(plan.down, host);
    hosts_.push_back(host);
    if (is_down) down.push_back(host);
    if (!is_bystander) continue;
    common_.bystanders.push_back(host);
    if (is_down) common_.down.push_back(host);
    bystanders_[host] = std::exchange(entry, {.is_bystander = true});
  }
  common_.leaders = leaders_of(plan.ties, down);
  common_.remembers = plan.has_passes && needs_all;
}

void Pass::describe_home() {
  common_.home = ledger_.job.options.localhost;
  common_.surveyor = ledger_.job.surveyor;
  common_.view = ledger_.job.view;
  for (RunnerId runner = 0; runner < ledger_.runners.size(); ++runner) {
    common_.runners.push_back(ledger_.runners[runner].name);
    if (ledger_.runners[runner].name != common_.home) continue;
    std::ranges::copy_if(hosts_, std::back_inserter(common_.kept),
                         [&](HostId host) { return !ledger_.places.allows(host, runner); });
  }
}

void Pass::finish() {
  for (const auto& [host, entry] : bystanders_) ledger_.hosts[host] = entry;
}

void Pass::send(events::AttemptId id, messages::Order order) {
  ledger_.actions.emplace_back(Send{attempts_.at(id).runner, id, std::move(order)});
}

void Pass::start(RunnerId runner, std::uint32_t forks, std::vector<HostId> hosts) {
  const events::AttemptId id = ledger_.attempts++;
  Attempt& attempt = attempts_[id];
  attempt.runner = runner;
  attempt.forks = forks;
  attempt.started = ledger_.now;
  attempt.hosts = hosts;
  for (const HostId host : hosts) {
    ledger_.hosts[host].stage = Stage::assigned;
    ledger_.hosts[host].attempt = id;
  }
  if (decision_.meets) {
    meeting_.join(id);
  } else {
    attempt.due.assign(hosts.begin(), hosts.end());
    order_by_duration(attempt.due);
  }
  ++ledger_.loads[runner].processes;
  ledger_.loads[runner].forks += forks;
  ledger_.forks += forks;
  const Capacity capacity = ledger_.runners[runner].capacity.value_or(Capacity{});
  const std::uint64_t sure =
      (std::uint64_t{forks} * capacity.sure_forks + capacity.forks - 1) / capacity.forks;
  messages::Start order = common_;
  order.split = decision_.split;
  order.stream = ledger_.job.stream;
  order.meets = decision_.meets;
  order.runner = ledger_.runners[runner].name;
  order.pass = number_;
  order.forks = forks;
  order.sure_forks = static_cast<std::uint32_t>(sure);
  order.limit = is_shared(decision_.split) ? hosts_ : hosts;
  if (!bystanders_.empty()) std::ranges::sort(order.limit);
  send(id, std::move(order));
  ledger_.emit(events::AttemptStarted{id, ledger_.runners[runner].name,
                                      ledger_.without_bystanders(std::move(hosts))});
}

// Each batch goes to its planned runner if that has room, and otherwise to the least busy that has.
void Pass::start_queued() {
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
      // With less than half of its planned forks, the batch would finish late: it waits for more.
      const bool has_room =
          ledger_.loads[runner].processes == 0 || ledger_.room_on(runner) * 2 >= batch->forks;
      const auto is_welcome = [&](HostId host) {
        return decision_.split == Split::none ? ledger_.places.allows(host, runner)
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
  if (attempts_.empty()) abandon_queue();
}

void Pass::abandon_queue() {
  for (const Batch& batch : std::exchange(queue_, {})) {
    leftover_.insert(leftover_.end(), batch.hosts.begin(), batch.hosts.end());
  }
}

// Runners that came late, or whose batches have ended, take over from those that are behind.
void Pass::use_idle_runners() {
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
  std::vector<events::AttemptId> unneeded;
  for (const auto& [id, attempt] : attempts_) {
    if (!attempt.begun && attempt.due.empty()) {
      unneeded.push_back(id);
    }
  }
  for (const events::AttemptId id : unneeded) {
    send(id, messages::Halt{});
    attempts_[id].recapped = true;
    close(id, ledger_.now);
  }
}

void Pass::report(events::AttemptId id, messages::Report report) {
  const auto found = attempts_.find(id);
  if (found == attempts_.end()) {
    return;
  }
  Attempt& attempt = found->second;
  std::visit(base::Overloaded{
                 [&](messages::Claim& what) { claim(attempt, std::move(what)); },
                 [&](messages::Arrival& what) {
                   attempt.reached.key.clear();
                   meeting_.arrive(id, std::move(what));
                 },
                 [&](messages::Reached& what) { attempt.reached = std::move(what); },
                 [&](const messages::Turned& what) { meeting_.turned(what.host); },
                 [&](const messages::Done& what) {
                   if (ledger_.is_at(what.host, Stage::granted, id)) {
                     ++attempt.finished;
                     ledger_.end(what);
                     if (what.ending == messages::Ending::lost) meeting_.lose({what.host});
                   }
                 },
                 [&](const messages::Recap& what) { recap(attempt, what); },
                 [&](const messages::Abort& what) { ledger_.raise_stop(Stop::abort, what.reason); },
                 [&](const messages::Fault& what) {
                   if (attempt.fault.empty()) attempt.fault = what.reason;
                 },
                 [&](const messages::Closed&) { close(id, ledger_.now); },
             },
             report);
}

// A batch at a meeting does not count: the others may not know that meeting, and would never come.
void Pass::raise_mark() {
  if (!queue_.empty() && !decision_.needs_all_at_once()) return;
  const messages::Key* lowest = nullptr;
  for (const auto& [id, attempt] : attempts_) {
    if (attempt.recapped || meeting_.has_arrived(id)) continue;
    if (!attempt.due.empty() || attempt.reached.granted != attempt.granted) return;
    if (lowest == nullptr || attempt.reached.key < *lowest) lowest = &attempt.reached.key;
  }
  if (lowest == nullptr || *lowest <= mark_) return;
  mark_ = *lowest;
  for (const auto& [id, attempt] : attempts_) {
    if (!attempt.recapped) send(id, messages::Mark{mark_});
  }
}

void Pass::advance() {
  if (const std::string obstacle = meeting_.obstacle(); !obstacle.empty()) {
    ledger_.raise_stop(Stop::halt,
                       fmt::format("{} cannot do without the hosts that were lost", obstacle));
  }
  carry_out_stop();
  if (aborted_) {
    return;
  }
  start_queued();
  serve_claims();
  if (decision_.flows() && !is_fixed_ && !halted_) {
    use_idle_runners();
    start_queued();
  }
  // No wait ends while a lost runner's lease lasts: it may still be running earlier tasks.
  if (ledger_.now < ledger_.leases_end) {
    return;
  }
  for (auto& [id, order] : meeting_.take_orders()) {
    if (std::holds_alternative<messages::Release>(order)) mark_.clear();
    send(id, std::move(order));
  }
  raise_mark();
}

}  // namespace clushible::schedule
