// Follows a run's events to know which handlers each host is still owed, so that its next attempt
// can run them although the tasks that notified them find nothing left to change.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "clushible/model/exchange.hpp"
#include "clushible/model/owed.hpp"

namespace clushible::engine {

class OwedHandlers {
 public:
  // In the order of their numbers.
  void add_task(const model::TaskSeen& task) { tasks_.push_back(task); }
  void owe(model::HostId host, model::TaskId task) { owed_[host].insert(task); }
  void start(const model::TaskStarted& started);
  void finish(const model::TaskFinished& result);

  // Names what its hosts are owed.
  void fill_in(model::Grant& grant) const;

 private:
  std::vector<model::TaskSeen> tasks_;
  std::map<model::HostId, std::set<model::TaskId>> owed_;
};

}  // namespace clushible::engine
