// From hosts to their groups, for `nodeset -l` and `nodeset -r`.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "clushible/groups/resolver.hpp"
#include "clushible/nodeset/shaping.hpp"

namespace clushible::groups {

// The groups of one source. Each is evaluated once, when it is first needed.
class Membership {
 public:
  // An empty `source` is the default one. With `qualified`, labels are `@source:name`.
  Membership(Resolver& resolver, std::string source, bool qualified);

  std::string label(const std::string& group) const;
  const nodeset::NodeSet& hosts_of(const std::string& group);

  // In the order of `nodeset -e`.
  std::vector<std::string> groups();
  // Those with at least one of `hosts`, in the order of their bytes.
  std::vector<std::string> groups_with(const nodeset::NodeSet& hosts);

  // `hosts` as groups that lie wholly within it and do not overlap, the largest taken first, and
  // then the hosts that are left.
  std::string regroup(const nodeset::NodeSet& hosts, const nodeset::FoldStyle& style);

 private:
  Resolver& resolver_;
  std::string source_;
  bool qualified_;
  std::map<std::string, nodeset::NodeSet> hosts_;
};

}  // namespace clushible::groups
