// The entries of [[placement]] and [[runner]], as they were written.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clushible::placement {

struct PlacementRule {
  std::string targets, primary, allowed;  // node sets
};

struct RunnerRule {
  std::string names;  // a node set
  std::uint32_t forks = 0;
};

struct Options {
  std::vector<PlacementRule> rules;
  std::string topology;  // a ClusterShell topology.conf
  std::vector<RunnerRule> runner_limits;
};

}  // namespace clushible::placement
