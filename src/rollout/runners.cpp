#include "clushible/rollout/runners.hpp"

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/config/load.hpp"
#include "clushible/selection/select.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::rollout {
namespace {

bool asks_for_slurm(const config::Settings& settings) {
  return settings.slurm.enabled || !settings.slurm.partition.empty();
}

// Slurm wins over a file's runners, and a flag over a file.
bool uses_slurm(const config::Settings& settings) {
  if (!asks_for_slurm(settings)) return false;
  const config::Settings typed = config::load_flags(settings.line);
  if (!typed.selection.runners.empty() && asks_for_slurm(typed)) {
    throw base::Error("both --runners and Slurm name the runners; leave one out");
  }
  return typed.selection.runners.empty();
}

}  // namespace

Runners::Runners(const config::Settings& settings) : connection_(settings.connection) {
  if (!uses_slurm(settings)) {
    names_ = selection::select_runners(settings);
    return;
  }
  const slurm::Options& slurm = settings.slurm;
  if (!slurm.partition.empty() && !settings.report.quiet) {
    sys::say(fmt::format("asking Slurm for {} of partition '{}'",
                         base::counted(slurm.nodes, "node"), slurm.partition));
  }
  const slurm::Allocation& allocation = allocation_.emplace(slurm);
  names_ = allocation.runners().names();
  if (connection_.launch_command.empty()) connection_.launch_command = allocation.launch_command();
  if (settings.verbose > 0) {
    sys::say(fmt::format("Slurm job {} has {}", allocation.job(), fold(allocation.runners())));
  }
}

}  // namespace clushible::rollout
