#include "clushible/groups/membership.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_set>

namespace clushible::groups {

Membership::Membership(Resolver& resolver, std::string source, bool qualified)
    : resolver_(resolver), source_(std::move(source)), qualified_(qualified && !source_.empty()) {}

std::string Membership::label(const std::string& group) const {
  return qualified_ ? fmt::format("@{}:{}", source_, group) : "@" + group;
}

const nodeset::NodeSet& Membership::hosts_of(const std::string& group) {
  if (const auto known = hosts_.find(group); known != hosts_.end()) return known->second;
  return hosts_[group] = nodeset::parse(fmt::format("@{}:{}", source_, group), resolver_);
}

std::vector<std::string> Membership::groups() {
  return nodeset::NodeSet(resolver_.list(source_).names).names();
}

std::vector<std::string> Membership::groups_with(const nodeset::NodeSet& hosts) {
  std::set<std::string> found;
  for (const auto& group : resolver_.groups_near(source_, hosts)) {
    if (std::ranges::any_of(hosts_of(group).members(),
                            [&](const auto& host) { return hosts.contains(host); })) {
      found.insert(group);
    }
  }
  return {found.begin(), found.end()};
}

std::string Membership::regroup(const nodeset::NodeSet& hosts, const nodeset::FoldStyle& style) {
  auto candidates = groups_with(hosts);
  std::ranges::stable_sort(candidates, std::greater{},
                           [&](const auto& group) { return hosts_of(group).size(); });
  std::unordered_set<std::string_view> left(hosts.members().begin(), hosts.members().end());
  std::vector<std::string> labels;
  for (const auto& group : candidates) {
    const auto& members = hosts_of(group).members();
    if (!std::ranges::all_of(members, [&](const auto& host) { return left.contains(host); })) {
      continue;
    }
    for (const auto& host : members) left.erase(host);
    labels.push_back(label(group));
  }
  const nodeset::NodeSet rest(std::vector<std::string>(left.begin(), left.end()));
  return nodeset::fold(labels) + (labels.empty() || rest.empty() ? "" : ",") +
         nodeset::fold(rest, style);
}

}  // namespace clushible::groups
