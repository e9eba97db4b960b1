// Resolves [[placement]], [[runner]] and topology.conf into the scheduler's placement rules.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/nodeset/parse.hpp"
#include "clushible/placement/options.hpp"
#include "clushible/schedule/options.hpp"

namespace clushible::placement {

// One line of ClusterShell's topology.conf: `gateways` can reach `nodes`.
struct Route {
  std::string gateways, nodes;  // node sets
  std::size_t line = 0;
};

// `name` is for messages.
std::vector<Route> parse_topology(std::string_view bytes, std::string_view name);

// [[placement]] first and then the topology, each cut down to the `targets` that no earlier rule
// names. All rules are checked, whether or not they name a target.
std::vector<schedule::Placement> resolve_placement(const Options& options,
                                                   const nodeset::NodeSet& targets,
                                                   const nodeset::NodeSet& runners,
                                                   nodeset::GroupResolver& groups);

// The first entry of [[runner]] that names a runner holds for it.
std::map<std::string, std::uint32_t> resolve_runner_forks(const Options& options,
                                                          nodeset::GroupResolver& groups);

}  // namespace clushible::placement
