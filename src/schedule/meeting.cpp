#include "clushible/schedule/meeting.hpp"

#include <algorithm>
#include <tuple>

namespace clushible::schedule {

messages::Verdict judge(const std::vector<messages::Tally>& tallies) {
  messages::Tally all;
  for (const messages::Tally& tally : tallies) {
    all.failed += tally.failed;
    all.failed_if_exceeded += tally.failed_if_exceeded;
    all.left += tally.left;
    all.breaks = all.breaks || tally.breaks;
    all.size = tally.size;
    all.percentage = tally.percentage;
  }
  messages::Verdict verdict;
  // The same floating-point expression as Ansible's, so that a share right at the limit rounds
  // alike.
  verdict.exceeded = all.percentage && all.size > 0 &&
                     static_cast<double>(all.failed) / all.size > *all.percentage / 100.0;
  verdict.breaks = all.breaks || verdict.exceeded;
  verdict.stops =
      verdict.breaks && (verdict.exceeded ? all.failed_if_exceeded : all.failed) >= all.left;
  return verdict;
}

void Meeting::arrive(events::AttemptId attempt, messages::Arrival arrival) {
  if (!members_.contains(attempt) || arrivals_.contains(attempt)) {
    return;
  }
  // What a batch has done counts even if it is lost before the release.
  next_.statuses.insert(next_.statuses.end(), arrival.statuses.begin(), arrival.statuses.end());
  if (!arrival.effects.empty()) {
    next_.effects.push_back(std::move(arrival.effects));
  }
  troubled_ = troubled_ || arrival.troubled;
  if (leader_ == attempt) {
    leader_.reset();
  }
  arrivals_.emplace(attempt, std::move(arrival));
}

void Meeting::lose(const std::vector<events::HostId>& hosts) {
  for (const events::HostId host : hosts) {
    next_.statuses.emplace_back(host, messages::status_gone);
    lost_.insert(host);
    lacks_variables_ = true;
    round_lacks_hosts_ = round_lacks_hosts_ || std::ranges::binary_search(round_hosts_, host);
  }
}

void Meeting::begin_round(std::vector<events::HostId> hosts) {
  round_hosts_ = std::move(hosts);
  round_lacks_hosts_ =
      std::ranges::any_of(round_hosts_, [&](events::HostId host) { return lost_.contains(host); });
  limit_.clear();
}

const messages::Arrival& Meeting::lowest_arrival() const {
  const auto key_of = [](const auto& entry) -> const messages::Key& { return entry.second.key; };
  return std::ranges::min_element(arrivals_, {}, key_of)->second;
}

std::string Meeting::next_need(std::string messages::Arrival::*need) const {
  if (!is_complete()) return {};
  const messages::Key& key = lowest_arrival().key;
  for (const auto& [attempt, arrival] : arrivals_) {
    if (arrival.key == key && !(arrival.*need).empty()) return arrival.*need;
  }
  return {};
}

std::string Meeting::obstacle() const {
  std::string found;
  if (round_lacks_hosts_) found = limit_.empty() ? next_need(&messages::Arrival::limit) : limit_;
  if (found.empty() && lacks_variables_) {
    found = reads_.empty() ? next_need(&messages::Arrival::reads) : reads_;
  }
  return found;
}

bool Meeting::leave(events::AttemptId attempt) {
  members_.erase(attempt);
  arrivals_.erase(attempt);
  const auto is_its = [&](const auto& turn) { return turn.second == attempt; };
  std::erase_if(queue_, is_its);
  std::erase_if(turns_, is_its);
  return leader_ == attempt;
}

void Meeting::begin_step(const messages::Key& key, messages::Release& release) {
  std::vector<std::tuple<messages::Position, events::HostId, events::AttemptId>> queue;
  fatal_ = troubled_ = false;
  throttle_ = 0;
  for (const auto& [attempt, arrival] : arrivals_) {
    if (arrival.key != key) {
      continue;
    }
    if (arrival.once && (!release.last || *arrival.once < *release.last)) {
      release.last = arrival.once;
      leader_ = attempt;
    }
    fatal_ = fatal_ || arrival.fatal;
    throttle_ = std::max(throttle_, arrival.throttle);
    for (const auto& [position, host] : arrival.queue) {
      queue.emplace_back(position, host, attempt);
    }
  }
  if (limit_.empty()) limit_ = next_need(&messages::Arrival::limit);
  release.throttled = !release.last && queue.size() == release.count && throttle_ > 0;
  if (release.throttled) {
    std::ranges::sort(queue);
    for (const auto& [position, host, attempt] : queue) {
      queue_.emplace_back(host, attempt);
    }
  }
}

void Meeting::end_step(const messages::Key& key, messages::Release& release) {
  std::vector<std::tuple<messages::Position, std::size_t, std::string>> files;
  for (const auto& [attempt, arrival] : arrivals_) {
    if (arrival.key == key) {
      release.flushes = release.flushes || arrival.flushes;
      for (const auto& [position, file] : arrival.files) {
        files.emplace_back(position, files.size(), file);
      }
    }
  }
  std::ranges::sort(files);
  std::set<std::string> seen;
  for (const auto& [position, index, file] : files) {
    if (seen.insert(file).second) {
      release.files.push_back(file);
    }
  }
  release.fatal = fatal_ && troubled_;
}

messages::Release Meeting::release() {
  messages::Release release = std::exchange(next_, {});
  const messages::Arrival& lowest = lowest_arrival();
  release.key = lowest.key;
  std::vector<messages::Tally> tallies;
  for (const auto& [attempt, arrival] : arrivals_) {
    release.count += arrival.key == release.key ? arrival.count : 0;
    if (arrival.tally) {
      tallies.push_back(*arrival.tally);
    }
  }
  queue_.clear();
  turns_.clear();
  reads_ = next_need(&messages::Arrival::reads);
  if (lacks_variables_ && !reads_.empty()) {
    release.count = 0;
  } else if (!tallies.empty()) {
    release.verdict = judge(tallies);
  } else if (lowest.ends_step) {
    end_step(release.key, release);
  } else if (release.count > 0) {
    begin_step(release.key, release);
  }
  arrivals_.clear();
  return release;
}

Meeting::Orders Meeting::take_orders() {
  Orders orders;
  if (is_complete()) {
    const messages::Release released = release();
    for (const events::AttemptId member : members_) {
      orders.emplace_back(member, released);
    }
  }
  for (; !queue_.empty() && turns_.size() < throttle_; queue_.pop_front()) {
    turns_.insert(queue_.front());
    orders.emplace_back(queue_.front().second, messages::Turn{queue_.front().first});
  }
  return orders;
}

}  // namespace clushible::schedule
