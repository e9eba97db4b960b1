#include "clushible/nodeset/nodeset.hpp"

#include <algorithm>
#include <iterator>

#include "order.hpp"

namespace clushible::nodeset {
namespace {

template <typename Algorithm>
NodeSet combine(const NodeSet& left, const NodeSet& right, Algorithm algorithm) {
  std::vector<std::string> names;
  algorithm(left.members(), right.members(), std::back_inserter(names), ShorterFirst{});
  return NodeSet(std::move(names));
}

}  // namespace

NodeSet::NodeSet(std::vector<std::string> names) : members_(std::move(names)) {
  if (!std::ranges::is_sorted(members_, ShorterFirst{})) sort_names(members_);
  members_.erase(std::unique(members_.begin(), members_.end()), members_.end());
}

bool NodeSet::contains(std::string_view name) const {
  return std::binary_search(members_.begin(), members_.end(), name, ShorterFirst{});
}

std::optional<std::size_t> NodeSet::index_of(std::string_view name) const {
  const auto found = std::lower_bound(members_.begin(), members_.end(), name, ShorterFirst{});
  if (found == members_.end() || *found != name) return std::nullopt;
  return found - members_.begin();
}

NodeSet operator|(const NodeSet& left, const NodeSet& right) {
  return combine(left, right, std::ranges::set_union);
}

NodeSet operator&(const NodeSet& left, const NodeSet& right) {
  return combine(left, right, std::ranges::set_intersection);
}

NodeSet operator-(const NodeSet& left, const NodeSet& right) {
  return combine(left, right, std::ranges::set_difference);
}

NodeSet operator^(const NodeSet& left, const NodeSet& right) {
  return combine(left, right, std::ranges::set_symmetric_difference);
}

}  // namespace clushible::nodeset
