// Handlers that an earlier attempt or run still owes a host.
#pragma once

#include <string>

#include "clushible/events/event.hpp"

namespace clushible::events {

// `task` is a handler that was notified and has not run, or a notifying task that was cut off. It
// is identified by name and play, since its line may move when the playbook is fixed.
struct Owed {
  std::string host;
  TaskSeen task;
};

// A handler without a play is that of any play.
inline bool is_same_task(const TaskSeen& one, const TaskSeen& other) {
  return one.handler == other.handler && one.name == other.name &&
         (one.play == other.play || (one.handler && (one.play.empty() || other.play.empty())));
}

}  // namespace clushible::events
