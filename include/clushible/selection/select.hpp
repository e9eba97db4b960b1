// Turns what the user wrote into the names of runners and targets. What leaves here is never empty,
// is in the inventory, and has passed the site's guards; all else throws `base::Error`.
#pragma once

#include <string>
#include <vector>

#include "clushible/config/settings.hpp"
#include "clushible/groups/resolver.hpp"
#include "clushible/nodeset/nodeset.hpp"
#include "clushible/selection/sources.hpp"

namespace clushible::selection {

// Empty if this machine is the runner.
std::vector<std::string> select_runners(const config::Settings& settings);

// The node sets of -w, -a and --hostfile, and those of -x, with files and standard input read.
struct Patterns {
  std::vector<std::string> wanted, excluded;
};
Patterns read_patterns(const config::Selection& selection);

// Throws `base::Error`, with a likely cure, unless the inventory has all these hosts.
void check_known(const nodeset::NodeSet& targets, const messages::Inventory& inventory);

// Thrown where `Selection::drops_unknown` leaves none.
struct NoKnownTarget {};

class Selector {
 public:
  // Reads host lists and standard input, and refuses all that it can without a runner.
  // `settings` must outlive it.
  explicit Selector(const config::Settings& settings);

  // In the order of `nodeset -e`. `inventory` must outlive this object if `resolve` is used.
  std::vector<std::string> targets(const InventoryGetter& inventory);

  // After that: what they are a part of, in the same order. It includes them.
  std::vector<std::string> whole(const std::vector<std::string>& targets,
                                 const messages::Inventory& inventory);
  void check_guards(const nodeset::NodeSet& targets);

  // Any other node set, such as a placement rule's. The inventory's groups count after `targets`.
  nodeset::NodeSet resolve(const std::string& pattern);
  nodeset::GroupResolver& groups() { return resolver_; }

 private:
  nodeset::NodeSet wanted();

  const config::Selection& selection_;
  const std::string limit_;
  const bool no_limit_;
  Patterns patterns_;
  groups::Resolver resolver_;
};

}  // namespace clushible::selection
