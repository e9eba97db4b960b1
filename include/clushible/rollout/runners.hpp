// The runners of a run, and how to connect to them: those of --runners, or the nodes of a Slurm
// job.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clushible/config/settings.hpp"
#include "clushible/slurm/allocation.hpp"

namespace clushible::rollout {

class Runners {
 public:
  // A job that this requests is released with it.
  explicit Runners(const config::Settings& settings);

  // Empty if this machine is the runner.
  const std::vector<std::string>& names() const { return names_; }
  const connection::Options& connection() const { return connection_; }

 private:
  std::optional<slurm::Allocation> allocation_;
  std::vector<std::string> names_;
  connection::Options connection_;
};

}  // namespace clushible::rollout
