// Work stealing: which attempt of a pass gets which host. Each first works through its own hosts.
// In the uncoordinated mode it then steals one from the attempt with the most left for each that it
// finishes.
#include <algorithm>

#include "pass.hpp"

namespace clushible::schedule {
namespace {

// Grants shrink toward the end, so that what is left can still go to whoever is free.
std::size_t portion(std::size_t left) {
  return std::min<std::size_t>((left + 3) / 4, 16);
}

void put_in_order(std::deque<HostId>& hosts, const std::vector<HostId>& order,
                  std::size_t targets) {
  std::vector<std::size_t> position(targets);
  for (std::size_t index = 0; index < order.size(); ++index) position[order[index]] = index;
  std::ranges::stable_sort(hosts, {}, [&](HostId host) { return position[host]; });
}

}  // namespace

void Pass::order_by_duration(std::deque<HostId>& hosts) const {
  const auto& durations = ledger_.job.durations;
  if (!durations.empty()) {
    // In whole seconds, so that hosts that are alike keep their order.
    std::ranges::stable_sort(hosts, std::greater{},
                             [&](HostId host) { return durations[host].count() / 1000; });
  }
}

void Pass::begin_round(std::uint32_t round, std::vector<HostId> hosts) {
  round_ = round;
  round_hosts_ = std::move(hosts);
  meeting_.begin_round(round_hosts_);
  for (const HostId host : round_hosts_) {
    if (ledger_.hosts[host].stage == Stage::assigned) {
      attempts_.at(ledger_.hosts[host].attempt).due.push_back(host);
    }
  }
}

void Pass::claim(Attempt& attempt, messages::Claim claim) {
  attempt.begun = true;
  ledger_.loads[attempt.runner].ready = true;
  if (claim.hosts) {
    const std::vector<HostId> order = *claim.hosts;
    std::ranges::sort(*claim.hosts);
    attempt.got_last = false;
    if (round_ == claim.round && round_hosts_ != *claim.hosts) {
      ledger_.raise_stop(Stop::abort, "the runners do not agree on the hosts of a play");
    } else if (round_ != claim.round && decision_.meets) {
      begin_round(claim.round, std::move(*claim.hosts));
    } else if (round_ != claim.round) {
      round_ = claim.round;
      round_hosts_ = std::move(*claim.hosts);
    }
    // Above one fork, the hosts that take longest go first.
    put_in_order(attempt.due, order, ledger_.hosts.size());
    if (attempt.forks > 1) order_by_duration(attempt.due);
  }
  attempt.claim = std::move(claim);
}

void Pass::adopt(events::AttemptId id, const std::vector<HostId>& hosts) {
  Attempt& attempt = attempts_.at(id);
  for (const HostId host : hosts) {
    ledger_.hosts[host].stage = Stage::assigned;
    ledger_.hosts[host].attempt = id;
    attempt.hosts.push_back(host);
    if (!decision_.meets || std::ranges::binary_search(round_hosts_, host)) {
      attempt.due.push_back(host);
    }
  }
  ledger_.emit(events::HostsAdopted{id, ledger_.without_bystanders(hosts)});
}

// A batch that has not begun keeps its last host for a while: every runner should get some work.
Attempt* Pass::victim_for(RunnerId thief, bool& may_come) {
  Attempt* victim = nullptr;
  for (auto& [id, attempt] : attempts_) {
    if (attempt.due.empty() || !ledger_.prefers(attempt.due.back(), thief)) {
      continue;
    }
    may_come = true;
    const bool is_spared = !attempt.begun && attempt.due.size() == 1 &&
                           ledger_.now < attempt.started + ledger_.job.start_grace;
    if (!is_spared && (victim == nullptr || attempt.due.size() > victim->due.size())) {
      victim = &attempt;
    }
  }
  return victim;
}

std::vector<HostId> Pass::take_from(Attempt& victim, RunnerId thief, std::size_t count) {
  std::vector<HostId> taken;
  while (taken.size() < count && !victim.due.empty() && ledger_.prefers(victim.due.back(), thief)) {
    taken.push_back(victim.due.back());
    victim.due.pop_back();
  }
  std::ranges::reverse(taken);
  return taken;
}

void Pass::serve(events::AttemptId id, Attempt& attempt, bool is_round_claimed) {
  const messages::Claim& claim = attempt.claim.value();
  const bool steals = decision_.flows() && !is_fixed_ && !claim.closing;
  std::size_t count = std::max(claim.count, 1U);
  const bool awaits_others = decision_.meets || (decision_.split == Split::exact && !claim.closing);
  bool may_come = awaits_others && !is_round_claimed;
  if (steals && attempt.due.empty()) {
    const bool is_idle = attempt.granted == attempt.finished;
    const std::size_t earned = attempt.finished - std::min(attempt.finished, attempt.stolen);
    Attempt* victim = victim_for(attempt.runner, may_come);
    if (victim != nullptr && (earned > 0 || is_idle)) {
      count = std::min({count, std::max(earned, 1UL), portion(victim->due.size())});
      adopt(id, take_from(*victim, attempt.runner, count));
      attempt.stolen += attempt.due.size();
    }
  } else if (steals) {
    count = std::min(count, portion(attempt.due.size()));
  }

  messages::Grant grant;
  const events::Counters none;
  for (; grant.hosts.size() < count && !attempt.due.empty(); attempt.due.pop_front()) {
    const HostId host = attempt.due.front();
    if (decision_.flows() && !std::ranges::binary_search(round_hosts_, host)) {
      ledger_.end(host, events::HostState::unmatched, {}, &none);
      may_come = true;
      continue;
    }
    HostEntry& entry = ledger_.hosts[host];
    entry.stage = Stage::granted;
    entry.seen.reset();
    ++entry.tries;
    grant.hosts.push_back(host);
  }
  touched_ = touched_ || !ledger_.without_bystanders(grant.hosts).empty();
  attempt.granted += grant.hosts.size();
  const bool may_steal_later = steals && !grant.hosts.empty();
  grant.last = attempt.due.empty() && !may_come && !may_steal_later;
  if (!grant.hosts.empty() || grant.last) {
    attempt.got_last = grant.last;
    attempt.claim.reset();
    send(id, std::move(grant));
  }
}

// Where batches wait for each other, no grant is marked `last` while any host is unclaimed, so that
// another batch can still adopt the hosts of one that is lost.
void Pass::serve_claims() {
  for (int pass = 0; pass < 2; ++pass) {
    const bool is_round_claimed =
        std::ranges::all_of(attempts_, [](const auto& entry) { return entry.second.due.empty(); });
    for (auto& [id, attempt] : attempts_) {
      if (attempt.claim) {
        serve(id, attempt, is_round_claimed);
      }
    }
  }
}

}  // namespace clushible::schedule
