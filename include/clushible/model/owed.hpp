// What an earlier attempt or run left for the next one to do on a host.
#pragma once

#include <string>

#include "clushible/model/event.hpp"

namespace clushible::model {

// `task` is a handler that was notified and has not run, or a task that notifies and was cut off.
// It is known by its name and its play, since its line may move when the playbook is mended.
struct Owed {
  std::string host;
  TaskSeen task;
};

inline bool is_same_task(const TaskSeen& one, const TaskSeen& other) {
  return one.handler == other.handler && one.name == other.name && one.play == other.play;
}

}  // namespace clushible::model
