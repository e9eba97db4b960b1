#include "owed_handlers.hpp"

namespace clushible::engine {

// Until its result has come, it may have made a change.
void OwedHandlers::start(const model::TaskStarted& started) {
  if (tasks_[started.task].notifies) owe(started.host, started.task);
}

void OwedHandlers::finish(const model::TaskFinished& result) {
  const auto found = owed_.find(result.host);
  if (found == owed_.end() || result.outcome == model::Outcome::timed_out) return;
  const model::TaskSeen& task = tasks_[result.task];
  if (task.handler && result.outcome == model::Outcome::unreachable) return;
  std::erase_if(found->second, [&](model::TaskId id) { return is_same_task(tasks_[id], task); });
}

void OwedHandlers::fill_in(model::Grant& grant) const {
  for (const model::HostId host : grant.hosts) {
    if (const auto found = owed_.find(host); found != owed_.end()) {
      for (const model::TaskId task : found->second) grant.owed.emplace_back(host, tasks_[task]);
    }
  }
}

}  // namespace clushible::engine
