// The few settings that this module goes by. Each struct converts from the whole, so that a caller
// can pass what it has, and nothing in here can come to depend on the rest.
#pragma once

#include <optional>
#include <string>

#include "clushible/config/settings.hpp"

namespace clushible::selection {

// Where earlier runs are recorded, and whose are meant.
struct Records {
  Records(const config::Settings& settings)
      : journal(settings.journal), cluster(settings.cluster) {}

  journal::Options journal;
  std::string cluster;
};

// Where groups are looked up.
struct Sources {
  Sources(const config::Settings& settings)
      : groups(settings.groups),
        ansible(settings.runner),
        records(settings),
        max_age(settings.rollout.stale),
        is_verbose(settings.verbose > 0) {}

  groups::Options groups;
  runner::Options ansible;  // for the inventory
  Records records;
  std::optional<base::Millis> max_age;  // of a success, for `@fleet:stale`
  bool is_verbose;
};

}  // namespace clushible::selection
