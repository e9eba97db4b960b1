// Cuts the numbers of one axis into the runs that a fold prints: `1-3`, `5` and `10-16/2`.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "boxes.hpp"

namespace clushible::nodeset {

// `numbers` are distinct and in order: any negative ones, and then shorter first. `autostep` is as
// in `FoldStyle`.
std::string join_runs(const Numbers& numbers, std::size_t autostep);

std::vector<Numbers> gapless_runs(const Numbers& numbers);

}  // namespace clushible::nodeset
