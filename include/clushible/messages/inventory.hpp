// The names in an Ansible inventory, as a runner read them. Variables stay on the runners.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace clushible::messages {

struct Inventory {
  std::vector<std::string> hosts;  // in Ansible's order
  // Each group's hosts, those of its children included, as indices into `hosts`.
  std::map<std::string, std::vector<std::uint32_t>> groups;
  // The names that a passed --limit selects, if there is one. An implicit localhost can be one.
  std::optional<std::vector<std::string>> limit;
};

}  // namespace clushible::messages
