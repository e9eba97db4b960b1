// The barrier of a coordinated run. Once every batch has arrived, the lowest of their keys is
// released to all, and all arrive again. A batch that leaves is not waited for. A step that needs
// its hosts is released with a count of zero, so that no batch runs it.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "clushible/messages/batch.hpp"

namespace clushible::schedule {

// What max_fail_percentage and any_errors_fatal mean for the fleet, from each batch's count.
messages::Verdict judge(const std::vector<messages::Tally>& tallies);

class Meeting {
 public:
  using Orders = std::vector<std::pair<events::AttemptId, messages::Order>>;

  void join(events::AttemptId attempt) { members_.insert(attempt); }
  void arrive(events::AttemptId attempt, messages::Arrival arrival);
  bool has_arrived(events::AttemptId attempt) const { return arrivals_.contains(attempt); }
  void turned(events::HostId host) { turns_.erase(host); }

  // To the others, these hosts are unreachable from now on.
  void lose(const std::vector<events::HostId>& hosts);
  // A batch was lost, and with it the variables of all its hosts, finished ones included.
  void lose_variables() { lacks_variables_ = true; }
  // `hosts` is sorted.
  void begin_round(std::vector<events::HostId> hosts);
  // The hazard, with file and line, that cannot run without the lost hosts; empty if there is none.
  // Call it before `take_orders`, so that batches get the stop before the release.
  std::string obstacle() const;
  // True if the batch was running a task for all the others, whose result is now unknown.
  bool leave(events::AttemptId attempt);

  // The release and the turns that are due.
  Orders take_orders();

 private:
  using Turn = std::pair<events::HostId, events::AttemptId>;

  bool is_complete() const { return !members_.empty() && arrivals_.size() == members_.size(); }
  const messages::Arrival& lowest_arrival() const;
  // The first non-empty value of `need` among the arrivals at the lowest key.
  std::string next_need(std::string messages::Arrival::*need) const;
  messages::Release release();
  void begin_step(const messages::Key& key, messages::Release& release);
  void end_step(const messages::Key& key, messages::Release& release);

  std::set<events::AttemptId> members_;
  std::map<events::AttemptId, messages::Arrival> arrivals_;
  messages::Release next_;  // collects statuses and effects

  std::set<events::HostId> lost_;
  std::vector<events::HostId> round_hosts_;
  bool lacks_variables_ = false, round_lacks_hosts_ = false;
  std::string limit_;  // of any step of the round so far

  // The step that was released last.
  std::string reads_;  // until it has ended
  std::optional<events::AttemptId> leader_;
  bool fatal_ = false, troubled_ = false;
  std::uint32_t throttle_ = 0;
  std::deque<Turn> queue_;
  std::map<events::HostId, events::AttemptId> turns_;
};

}  // namespace clushible::schedule
