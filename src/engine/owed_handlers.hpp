// Follows a run's events to know which handlers each host is still owed, so that its next attempt
// can run them although the tasks that notified them find nothing left to change.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "clushible/events/owed.hpp"
#include "clushible/messages/batch.hpp"

namespace clushible::engine {

class OwedHandlers {
 public:
  // In the order of their numbers.
  void add_task(const events::TaskSeen& task) { tasks_.push_back(task); }
  void owe(events::HostId host, events::TaskId task) { owed_[host].insert(task); }
  void start(const events::TaskStarted& started);
  void finish(const events::TaskFinished& result);

  // Adds to the grant the handlers that its hosts are owed.
  void fill_in(messages::Grant& grant) const;

 private:
  std::vector<events::TaskSeen> tasks_;
  std::map<events::HostId, std::set<events::TaskId>> owed_;
};

}  // namespace clushible::engine
