// Tells the planner what is known of the hosts, and puts its plan into a job and into words.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "clushible/rollout/target_filter.hpp"

namespace clushible::rollout {

class Planning {
 public:
  // All must outlive this.
  Planning(const config::Settings& settings, Preparation& preparation, HostRecords& records,
           TargetFilter& filter)
      : settings_(settings), preparation_(preparation), records_(records), filter_(filter) {}

  // These are up to date, whatever the state of hosts says, since a check has just found them so.
  void trust(const std::vector<std::string>& hosts) { checked_.insert(hosts.begin(), hosts.end()); }
  // Other runs have locked these.
  void avoid(const nodeset::NodeSet& hosts) { locked_ = locked_ | hosts; }

  // Surveys the playbook, and plans for the filter's targets. The job has any refusal and notices.
  schedule::Job plan();
  // For the same targets and other wanted hosts, or after more has become known.
  void replan(schedule::Job& job, const std::vector<events::HostId>& wanted);

  // The hosts to lock.
  static std::vector<std::string> touched_by(const schedule::Job& job);

 private:
  std::vector<messages::Tie> ties_of(const schedule::Job& job) const;
  schedule::Part part_of(const schedule::Job& job, std::vector<events::HostId> wanted);
  void explain(schedule::Job& job);
  std::string refusal_of(const schedule::Job& job);

  const config::Settings& settings_;
  Preparation& preparation_;
  HostRecords& records_;
  TargetFilter& filter_;
  std::set<std::string> checked_;
  nodeset::NodeSet locked_;
};

std::vector<std::string> names_of(const schedule::Job& job,
                                  const std::vector<events::HostId>& hosts);

// Who is worked on, who is read, and why; empty if there are no bystanders.
std::string describe_part(const schedule::Job& job);

}  // namespace clushible::rollout
