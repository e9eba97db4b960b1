// A set of host names, and its short form. A name is any string; padding is part of it, so
// `c010` and `c10` are two hosts.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clushible::nodeset {

class NodeSet {
 public:
  NodeSet() = default;
  explicit NodeSet(std::vector<std::string> names);  // in any order, repeats allowed

  bool empty() const { return members_.empty(); }
  std::size_t size() const { return members_.size(); }
  bool contains(std::string_view name) const;
  // Its position in `members`.
  std::optional<std::size_t> index_of(std::string_view name) const;

  // In the order of ClusterShell's `nodeset -e`. This costs as much as a fold: keep the result.
  std::vector<std::string> names() const;
  // Shorter names first and then by bytes, at no cost.
  const std::vector<std::string>& members() const& { return members_; }
  std::vector<std::string> members() && { return std::move(members_); }

  friend bool operator==(const NodeSet&, const NodeSet&) = default;
  friend NodeSet operator|(const NodeSet& left, const NodeSet& right);
  friend NodeSet operator&(const NodeSet& left, const NodeSet& right);
  friend NodeSet operator-(const NodeSet& left, const NodeSet& right);
  friend NodeSet operator^(const NodeSet& left, const NodeSet& right);

 private:
  std::vector<std::string> members_;
};

// The names as ClusterShell's `nodeset -f` prints them. No name is refused: one that holds a
// character of the node set language is listed as it is.
std::string fold(const NodeSet& nodes);
std::string fold(const std::vector<std::string>& names);

}  // namespace clushible::nodeset
