// Which of the selected targets are wanted: --wait-for-hosts, --skip-down, --stale and holds.
// Without those all are, and no target is probed.
#pragma once

#include <string>
#include <vector>

#include "clushible/events/hold.hpp"
#include "clushible/messages/host_probe.hpp"
#include "clushible/rollout/host_records.hpp"

namespace clushible::rollout {

class TargetFilter {
 public:
  // Selects the targets, probes them and drops those that are not stale. All must outlive this.
  TargetFilter(const config::Settings& settings, Preparation& preparation, HostRecords& records,
               Timeline& timeline);

  // Those that the report will have, and of these the ones that are to run.
  const std::vector<std::string>& targets() const { return targets_; }
  std::vector<std::string> runnable() const;
  // Adds some of the bystanders to the targets.
  void take_in(const nodeset::NodeSet& hosts);

  // Logs in to those that have not been probed yet.
  void probe_once(const std::vector<std::string>& hosts);
  // An empty one if the host has not been probed.
  const messages::HostProbe& probe_of(const std::string& host) const;
  // Since it is on hold, or down under --skip-down.
  bool is_skipped(const std::string& host) const;
  bool is_on_hold(const std::string& host) const { return hold_of(holds_, host) != nullptr; }
  const std::vector<events::Hold>& holds() const { return holds_; }
  void read_holds();

  // Under --stale, once the hosts are locked: drops those that another run has, or has converged
  // meanwhile.
  void drop_locked(const nodeset::NodeSet& locked);
  // Under --stale: whether a run would neither do nor show anything new.
  bool is_idle() const;

  // Reports the boots of the targets, and those that are skipped. Returns how many of those that
  // are down do not affect the exit status: all, unless no host answered.
  std::uint32_t report_probes();
  // Under --retries, if the playbook cannot be repeated for only some hosts: probes those that are
  // down again before it starts, so that they can still take part in the one run.
  void retry_before_start(const schedule::Job& job);

 private:
  void probe(const std::vector<std::string>& hosts);
  void wait_for_hosts();
  void find_drained();
  void drop_fresh();
  void notice(bool warning, const std::string& text);

  const config::Settings& settings_;
  Preparation& preparation_;
  HostRecords& records_;
  Timeline& timeline_;
  std::vector<std::string> targets_;
  messages::HostProbes probes_;
  std::vector<events::Hold> holds_;
  nodeset::NodeSet left_drained_;  // by earlier runs of this playbook
  bool has_news_ = true;           // a target is down that was not known to be
};

}  // namespace clushible::rollout
