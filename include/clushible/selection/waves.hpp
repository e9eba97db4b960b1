// The groups of --waves, and the targets in each.
#pragma once

#include <string>
#include <vector>

#include "clushible/nodeset/parse.hpp"

namespace clushible::selection {

struct Wave {
  std::string group;  // without its @ and its source
  nodeset::NodeSet hosts;
};

// In the order in which they were written, and the matches of a wildcard in natural order. Groups
// without a target are left out. Throws `base::Error` unless each target is in exactly one.
std::vector<Wave> select_waves(const std::vector<std::string>& lists,
                               const nodeset::NodeSet& targets, nodeset::GroupResolver& resolver);

}  // namespace clushible::selection
