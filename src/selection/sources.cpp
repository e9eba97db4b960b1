#include "clushible/selection/sources.hpp"

#include "clushible/events/names.hpp"
#include "clushible/selection/fleet.hpp"
#include "clushible/selection/recorded.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::selection {
namespace {

class InventorySource : public groups::Source {
 public:
  explicit InventorySource(InventoryGetter inventory) : inventory_(std::move(inventory)) {}

  std::optional<nodeset::Members> find(const std::string& group) override {
    if (group == "all") return all();
    const auto& inventory = inventory_();
    const auto found = inventory.groups.find(group);
    if (found == inventory.groups.end()) return std::nullopt;
    nodeset::Members members;
    for (const auto host : found->second) members.names.push_back(inventory.hosts.at(host));
    return members;
  }

  std::optional<nodeset::Members> all() override {
    const auto& hosts = inventory_().hosts;
    return hosts.empty() ? std::nullopt : std::optional(nodeset::Members{.names = hosts});
  }

  std::vector<std::string> list() override {
    std::vector<std::string> names;
    for (const auto& [name, hosts] : inventory_().groups) names.push_back(name);
    return names;
  }

 private:
  InventoryGetter inventory_;
};

class LastRunSource : public groups::Source {
 public:
  explicit LastRunSource(Records where) : where_(std::move(where)) {}

  // The first answer is cached: once this run has a journal, it is the latest run itself.
  std::optional<nodeset::Members> find(const std::string& group) override {
    if (!answers_.contains(group)) answers_.emplace(group, last_run_hosts(where_, group));
    return nodeset::Members{.names = answers_.at(group)};
  }

  std::optional<nodeset::Members> all() override { return find("all"); }

  std::vector<std::string> list() override {
    std::vector<std::string> names{"all", "unfinished"};
    for (const auto state : states_named("all")) names.emplace_back(events::name(state));
    return names;
  }

 private:
  const Records where_;
  std::map<std::string, std::vector<std::string>> answers_;
};

}  // namespace

std::unique_ptr<groups::Source> inventory_source(InventoryGetter inventory) {
  return std::make_unique<InventorySource>(std::move(inventory));
}

groups::Resolver make_resolver(const Sources& sources, bool compare) {
  groups::Resolver resolver(sources.groups,
                            [verbose = sources.is_verbose](bool warning, const std::string& text) {
                              if (warning) {
                                sys::warn(text);
                              } else if (verbose) {
                                sys::say(text);
                              }
                            });
  auto local = [options = sources.ansible,
                read =
                    std::optional<messages::Inventory>()]() mutable -> const messages::Inventory& {
    if (!read) read = read_local_inventory(options);
    return *read;
  };
  resolver.add("inventory", inventory_source(std::move(local)));
  resolver.add("last", std::make_unique<LastRunSource>(sources.records));
  resolver.add("fleet", fleet_source(sources));
  resolver.fall_back_on("inventory", compare);
  return resolver;
}

}  // namespace clushible::selection
