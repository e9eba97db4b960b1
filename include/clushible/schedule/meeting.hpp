// Where the batches of a coordinated run meet. Once all have arrived, the lowest key is released to
// all, and all arrive again. A batch that leaves is never waited for.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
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
  // True if the batch was running a task for all the others, whose result is now unknown.
  bool leave(model::AttemptId attempt);

  // The release and the turns that are due.
  Orders take_orders();

 private:
  using Turn = std::pair<model::HostId, model::AttemptId>;

  model::Release release();
  void begin_step(const model::Key& key, model::Release& release);
  void end_step(const model::Key& key, model::Release& release);

  std::set<model::AttemptId> members_;
  std::map<model::AttemptId, model::Arrival> arrivals_;
  model::Release next_;  // gathers standings and effects

  // The step that was released last.
  std::optional<model::AttemptId> leader_;
  bool is_once_ = false, fatal_ = false, troubled_ = false, lost_ = false;
  std::uint32_t throttle_ = 0;
  std::deque<Turn> queue_;
  std::map<model::HostId, model::AttemptId> turns_;
};

}  // namespace clushible::schedule
