// Where the batches of a coordinated run meet. Once all have arrived, the lowest key is released to
// all, and all arrive again. A batch that leaves is never waited for, and a step that needs its
// hosts is never begun: it is released with a count of zero.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "clushible/model/exchange.hpp"

namespace clushible::schedule {

// What max_fail_percentage and any_errors_fatal mean for the fleet, from each batch's count.
model::Verdict judge(const std::vector<model::Tally>& tallies);

class Meeting {
 public:
  using Orders = std::vector<std::pair<model::AttemptId, model::Order>>;

  void join(model::AttemptId attempt) { members_.insert(attempt); }
  void arrive(model::AttemptId attempt, model::Arrival arrival);
  void turned(model::HostId host) { turns_.erase(host); }

  // To the others, these hosts are unreachable from now on.
  void lose(const std::vector<model::HostId>& hosts);
  // Also hosts that had finished took their variables with them.
  void lose_variables() { lacks_variables_ = true; }
  // `hosts` is sorted.
  void begin_round(std::vector<model::HostId> hosts);
  // What cannot go on without the lost hosts, with its place; empty if all can. Ask before
  // `take_orders`, so that batches hear of a stop before the release.
  std::string obstacle() const;
  // True if the batch was running a task for all the others, whose result is now unknown.
  bool leave(model::AttemptId attempt);

  // The release and the turns that are due.
  Orders take_orders();

 private:
  using Turn = std::pair<model::HostId, model::AttemptId>;

  bool is_complete() const { return !members_.empty() && arrivals_.size() == members_.size(); }
  const model::Arrival& lowest_arrival() const;
  // The first that any arrival at the lowest key names.
  std::string next_need(std::string model::Arrival::*need) const;
  model::Release release();
  void begin_step(const model::Key& key, model::Release& release);
  void end_step(const model::Key& key, model::Release& release);

  std::set<model::AttemptId> members_;
  std::map<model::AttemptId, model::Arrival> arrivals_;
  model::Release next_;  // gathers standings and effects

  std::set<model::HostId> lost_;
  std::vector<model::HostId> round_hosts_;
  bool lacks_variables_ = false, round_lacks_hosts_ = false;
  std::string limit_;  // of any step of the round so far

  // The step that was released last.
  std::string reads_;  // until it has ended
  std::optional<model::AttemptId> leader_;
  bool fatal_ = false, troubled_ = false;
  std::uint32_t throttle_ = 0;
  std::deque<Turn> queue_;
  std::map<model::HostId, model::AttemptId> turns_;
};

}  // namespace clushible::schedule
