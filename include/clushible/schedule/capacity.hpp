// What a runner can carry: the scarcest of its cores, memory, descriptors and processes decides.
#pragma once

#include <cstdint>
#include <string>

#include "clushible/messages/survey.hpp"
#include "clushible/schedule/options.hpp"

namespace clushible::schedule {

struct Capacity {
  std::uint32_t cores = 1;
  std::uint32_t forks = 1;          // hosts in flight, over all its processes
  std::uint32_t processes = 1;      // that keep its cores busy
  std::uint32_t max_processes = 1;  // that fit, if the user asks for more batches
  double power = 1;                 // its weight when hosts are divided
  std::uint32_t sure_forks = 1;     // of `forks`, usable even when all cores are busy
};

// Why the runner cannot carry even one host; empty if it can.
std::string why_too_small(const messages::Probe& probe);

// `site_forks` is Ansible's own setting, or zero.
Capacity capacity_of(const std::string& runner, const messages::Probe& probe,
                     const Options& options, std::uint32_t site_forks);

}  // namespace clushible::schedule
