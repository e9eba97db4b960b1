// What `clushible nodeset` can do to a set beyond the plain fold: other folds, parts of it, and
// sets of bare numbers. Results are ClusterShell's; see clushible-nodeset(7).
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/nodeset/nodeset.hpp"

namespace clushible::nodeset {

struct FoldStyle {
  // This many evenly spaced numbers, or more, are written FIRST-LAST/STEP. 0 is never.
  std::size_t autostep = 0;
  // Only these numbers of a name are folded: 1 is its first, and -1 its last.
  std::optional<std::vector<long>> axes;
};

std::string fold(const NodeSet& nodes, const FoldStyle& style);

// Parts that each fold to one name with one gapless range for each of its numbers.
std::vector<NodeSet> contiguous(const NodeSet& nodes);

// A range set is what stands between brackets: `1-9/2,012`. Its members are the numbers as text.
// Bad syntax throws `base::Error`.
NodeSet parse_range_set(std::string_view text);
std::vector<std::string> in_numeric_order(const NodeSet& numbers);  // each padding by itself
std::string fold_range_set(const NodeSet& numbers, std::size_t autostep);
std::vector<NodeSet> contiguous_ranges(const NodeSet& numbers);

// The members of a range set as integers. One that is too large is clamped.
std::vector<long> parse_positions(std::string_view range_set);

// The names at these positions. 0 is the first and -1 the last; one past the ends gives nothing.
NodeSet slice(const std::vector<std::string>& names, const std::vector<long>& positions);

// At most `parts` runs of neighbours. Their sizes differ by one at most, the larger ones first.
std::vector<NodeSet> split(const std::vector<std::string>& names, std::size_t parts);

}  // namespace clushible::nodeset
