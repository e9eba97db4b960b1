// --raw: Ansible's own lines, with a heading wherever another batch takes over. They are kept
// nowhere, since they can hold secrets.
#pragma once

#include <optional>
#include <string_view>

#include "clushible/events/event.hpp"
#include "clushible/progress/nonblocking_writer.hpp"

namespace clushible::rollout {

class RawOutput {
 public:
  explicit RawOutput(int fd) : writer_(fd, std::size_t{64} << 20) {}

  void add(events::AttemptId attempt, std::string_view runner, std::string_view lines);
  progress::NonBlockingWriter& writer() { return writer_; }

 private:
  progress::NonBlockingWriter writer_;
  std::optional<events::AttemptId> speaker_;
};

}  // namespace clushible::rollout
