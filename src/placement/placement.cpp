#include "clushible/placement/placement.hpp"

#include <set>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/sys/file.hpp"

namespace clushible::placement {
namespace {

using nodeset::NodeSet;

struct ExpandedRule {
  NodeSet targets, primary, allowed;
};

NodeSet expand(const std::string& pattern, const std::string& place,
               nodeset::GroupResolver& groups) {
  try {
    return nodeset::parse(pattern, groups);
  } catch (const base::Error& error) {
    throw base::Error("{}: {}", place, error.what());
  }
}

// Without `allowed`, a primary is only a preference.
ExpandedRule expand(const PlacementRule& rule, const std::string& place, const NodeSet& runners,
                    nodeset::GroupResolver& groups) {
  if (base::trim(rule.targets).empty()) throw base::Error("{}: 'targets' is missing", place);
  if (rule.allowed.empty() && rule.primary.empty()) {
    throw base::Error("{}: give 'allowed', 'primary' or both", place);
  }
  auto primary = expand(rule.primary, place, groups);
  auto allowed = rule.allowed.empty() ? runners | primary : expand(rule.allowed, place, groups);
  if (allowed.empty()) throw base::Error("{}: '{}' allows no runner", place, rule.allowed);
  if (const auto outside = primary - allowed; !outside.empty()) {
    throw base::Error("{}: primary '{}' is not among the allowed '{}'; add it there", place,
                      fold(outside), fold(allowed));
  }
  return {expand(rule.targets, place, groups), std::move(primary), std::move(allowed)};
}

void add_topology(const std::string& path, nodeset::GroupResolver& groups,
                  std::vector<ExpandedRule>& rules) {
  std::map<std::string, std::size_t> rule_of;
  for (const auto& route : parse_topology(sys::read_file(path), path)) {
    const auto place = fmt::format("{}:{}", path, route.line);
    ExpandedRule rule{
        expand(route.nodes, place, groups), {}, expand(route.gateways, place, groups)};
    if (rule.allowed.empty()) throw base::Error("{}: '{}' is no gateway", place, route.gateways);
    for (const auto& node : rule.targets.members()) {
      const auto [known, fresh] = rule_of.emplace(node, rules.size());
      if (fresh || rules[known->second].allowed == rule.allowed) continue;
      throw base::Error("{}: '{}' is already behind '{}'; name all its gateways in one route",
                        place, node, fold(rules[known->second].allowed));
    }
    rules.push_back(std::move(rule));
  }
}

}  // namespace

std::vector<schedule::Placement> resolve_placement(const Options& options, const NodeSet& targets,
                                                   const NodeSet& runners,
                                                   nodeset::GroupResolver& groups) {
  std::vector<ExpandedRule> rules;
  for (const auto& rule : options.rules) {
    const auto place = fmt::format("[[placement]] number {}", rules.size() + 1);
    rules.push_back(expand(rule, place, runners, groups));
  }
  if (!options.topology.empty()) add_topology(options.topology, groups, rules);

  std::vector<schedule::Placement> placement;
  std::set<std::string_view> placed;
  for (const auto& rule : rules) {
    std::vector<std::string> own;
    for (const auto& name : rule.targets.members()) {
      if (targets.contains(name) && placed.insert(name).second) own.push_back(name);
    }
    if (!own.empty()) placement.push_back({own, rule.primary.names(), rule.allowed.names()});
  }
  return placement;
}

std::map<std::string, std::uint32_t> resolve_runner_forks(const Options& options,
                                                          nodeset::GroupResolver& groups) {
  std::map<std::string, std::uint32_t> forks;
  std::size_t number = 0;
  for (const auto& rule : options.runner_limits) {
    const auto place = fmt::format("[[runner]] number {}", ++number);
    if (base::trim(rule.names).empty()) throw base::Error("{}: 'names' is missing", place);
    if (rule.forks == 0) throw base::Error("{}: 'forks' must be at least 1", place);
    for (auto& name : expand(rule.names, place, groups).members()) {
      forks.emplace(std::move(name), rule.forks);
    }
  }
  return forks;
}

}  // namespace clushible::placement
