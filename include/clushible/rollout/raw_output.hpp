// --raw: Ansible's own lines, with a heading wherever another batch takes over. They are kept
// nowhere, since they can hold secrets.
#pragma once

#include <optional>
#include <string_view>

#include "clushible/model/event.hpp"
#include "clushible/progress/outlet.hpp"

namespace clushible::rollout {

class RawOutput {
 public:
  explicit RawOutput(int fd) : outlet_(fd, std::size_t{64} << 20) {}

  void add(model::AttemptId attempt, std::string_view runner, std::string_view lines);
  progress::Outlet& outlet() { return outlet_; }

 private:
  progress::Outlet outlet_;
  std::optional<model::AttemptId> speaker_;
};

}  // namespace clushible::rollout
