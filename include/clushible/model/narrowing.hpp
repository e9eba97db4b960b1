// A run as it would look with only some of its targets.
//
// Folding the narrowed events afresh gives those hosts all of the budget for texts, and shows what
// each said without the masks that other hosts called for.
#pragma once

#include <optional>
#include <vector>

#include "clushible/model/run_state.hpp"

namespace clushible::model {

class Narrowing {
 public:
  // `hosts` are among those of `whole`, in order.
  Narrowing(const RunState& whole, const std::vector<HostId>& hosts);

  // The event with hosts and attempts numbered anew; nothing if it is only about others.
  std::optional<Event> operator()(Event event) const;

 private:
  std::vector<std::string> targets_;
  std::vector<std::optional<HostId>> hosts_;
  std::vector<std::optional<AttemptId>> attempts_;
};

}  // namespace clushible::model
