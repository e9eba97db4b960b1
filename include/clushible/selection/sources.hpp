// The group sources that the program adds to the site's: `inventory`, `last` and `fleet`.
#pragma once

#include <functional>
#include <memory>

#include "clushible/groups/resolver.hpp"
#include "clushible/messages/inventory.hpp"
#include "clushible/selection/options.hpp"

namespace clushible::selection {

using InventoryGetter = std::function<const messages::Inventory&()>;

std::unique_ptr<groups::Source> inventory_source(InventoryGetter inventory);

// For groups that are needed before, or without, any runner. It has no hosts if this machine has no
// Ansible or no project.
messages::Inventory read_local_inventory(const runner::Options& options);

// Falls back on the inventory as this machine sees it; see `groups::Resolver::fall_back_on`.
groups::Resolver make_resolver(const Sources& sources, bool compare);

}  // namespace clushible::selection
