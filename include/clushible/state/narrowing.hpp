// A run as it would look with only some of its targets.
//
// Replaying the filtered events gives those hosts the whole budget for texts, and shows their
// output without the masks that other hosts made necessary.
#pragma once

#include <optional>
#include <vector>

#include "clushible/state/run_state.hpp"

namespace clushible::state {

class Narrowing {
 public:
  // `hosts` are among those of `whole`, in order.
  Narrowing(const RunState& whole, const std::vector<HostId>& hosts);

  // The event with hosts and attempts numbered anew; nothing if it is only about others.
  std::optional<events::Event> operator()(events::Event event) const;

 private:
  std::vector<std::string> targets_;
  std::vector<std::optional<HostId>> hosts_;
  std::vector<std::optional<AttemptId>> attempts_;
};

}  // namespace clushible::state
