// Which Slurm job the runners come from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "clushible/base/duration.hpp"

namespace clushible::slurm {

struct Options {
  bool enabled = false;   // implied by `partition`
  std::string partition;  // empty: the current allocation
  std::uint32_t nodes = 1;
  std::vector<std::string> options;  // further arguments of salloc
  base::Millis wait{600'000};        // for the allocation to be granted
};

}  // namespace clushible::slurm
