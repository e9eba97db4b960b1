// Which of the selected targets a run takes: --wait-for-hosts, --skip-down and --stale. Without
// those it takes all, and no target is probed.
#pragma once

#include <string>
#include <vector>

#include "clushible/fleet/queries.hpp"
#include "clushible/messages/host_probe.hpp"
#include "clushible/rollout/preparation.hpp"

namespace clushible::rollout {

class TargetFilter {
 public:
  // Selects the targets, probes them and drops those that are not stale. All must outlive this.
  TargetFilter(const config::Settings& settings, Preparation& preparation, Observer& observer);

  // Those that the report will have, and of these the ones that are to run.
  const std::vector<std::string>& targets() const { return targets_; }
  std::vector<std::string> runnable() const;

  // Under --stale, once the hosts are locked: drops the held ones, and those that the run which
  // held them has converged meanwhile.
  void drop_held(const nodeset::NodeSet& held);
  // Under --stale: whether a run would neither do nor show anything new.
  bool is_idle() const;

  // Takes the hosts that are down out of the job. Returns how many of them do not affect the exit
  // status: all, unless no host answered.
  std::uint32_t leave_out_down(schedule::Job& job);
  // Under --retries, if the playbook cannot be repeated for only some hosts: probes those that are
  // down again before it starts, so that they can still take part in the one run.
  void retry_before_start(const schedule::Job& job);

 private:
  void probe(const std::vector<std::string>& hosts);
  void wait_for_hosts();
  void drop_fresh();
  bool is_skipped(const std::string& host) const;
  void notice(bool warning, const std::string& text);

  const config::Settings& settings_;
  Preparation& preparation_;
  Observer& observer_;
  std::vector<std::string> targets_;
  messages::HostProbes probes_;
  bool has_news_ = true;  // a target is down that was not known to be
};

}  // namespace clushible::rollout
