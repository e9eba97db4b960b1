// Runners that come from Slurm: the nodes of the current job, or of one that is requested here.
#pragma once

#include <string>
#include <vector>

#include "clushible/nodeset/nodeset.hpp"
#include "clushible/slurm/options.hpp"
#include "clushible/sys/process.hpp"

namespace clushible::slurm {

// A requested job is released when this is destroyed, and when the process dies in any way, even
// while the job still waits in the queue. The current job is left as it is.
class Allocation {
 public:
  // Blocks until the nodes are granted; throws `base::Error` if they are not.
  explicit Allocation(const Options& options);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() { release(); }

  const std::string& job() const { return job_; }
  const nodeset::NodeSet& runners() const { return runners_; }
  // For `connection::Options::launch_command`.
  std::vector<std::string> launch_command() const;

 private:
  void request(const Options& options);
  void release();

  sys::Child salloc_;
  std::string job_;
  nodeset::NodeSet runners_;
};

}  // namespace clushible::slurm
