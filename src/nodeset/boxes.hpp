// Covers points that have several numbers each with boxes, a box being all combinations of one set
// of numbers for each axis. Many covers exist; this finds the one that ClusterShell prints.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace clushible::nodeset {

using Numbers = std::vector<std::string_view>;
using Box = std::vector<Numbers>;  // each axis is in `ShorterFirst` order

// `points` holds distinct points one after the other, `axes` numbers each.
std::vector<Box> cover(Numbers points, std::size_t axes);

}  // namespace clushible::nodeset
