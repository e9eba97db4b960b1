// The holds of a state directory: locks/holds, a line of JSON for each `hold` and `release`.
//
// Lines are only appended, so a reader needs no lock and a crash loses no earlier hold. A later
// line replaces what earlier ones say of its hosts.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "clushible/events/hold.hpp"

namespace clushible::locks {

// As with locks, a hold without a cluster's name holds for all, and so do all for a run without.
class Holds {
 public:
  Holds(std::filesystem::path state_dir, std::string cluster)
      : state_dir_(std::move(state_dir)), cluster_(std::move(cluster)) {}

  // All three throw `base::Error`.
  std::vector<events::Hold> in_force(std::int64_t now_ms) const;
  void add(const events::Hold& hold) const;
  void release(const std::vector<std::string>& hosts, std::int64_t now_ms) const;

 private:
  std::filesystem::path state_dir_;
  std::string cluster_;
};

}  // namespace clushible::locks
