#include "owed_handlers.hpp"

namespace clushible::engine {

// A notifying task that gives no result may have made a change, so it counts as owed until it ends.
void OwedHandlers::start(const events::TaskStarted& started) {
  if (tasks_[started.task].notifies) owe(started.host, started.task);
}

void OwedHandlers::finish(const events::TaskFinished& result) {
  const auto found = owed_.find(result.host);
  if (found == owed_.end() || result.outcome == events::Outcome::timed_out) return;
  const events::TaskSeen& task = tasks_[result.task];
  if (task.handler && result.outcome == events::Outcome::unreachable) return;
  std::erase_if(found->second, [&](events::TaskId id) { return is_same_task(tasks_[id], task); });
}

void OwedHandlers::fill_in(messages::Grant& grant) const {
  for (const events::HostId host : grant.hosts) {
    if (const auto found = owed_.find(host); found != owed_.end()) {
      for (const events::TaskId task : found->second) grant.owed.emplace_back(host, tasks_[task]);
    }
  }
}

}  // namespace clushible::engine
