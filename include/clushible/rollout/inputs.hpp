// Records what a run's hosts have read, so that later runs can tell when that has changed.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "clushible/rollout/target_filter.hpp"

namespace clushible::rollout {

class Inputs {
 public:
  // All must outlive this.
  Inputs(Preparation& preparation, HostRecords& records, Timeline& timeline)
      : preparation_(preparation), records_(records), timeline_(timeline) {}

  void begin(const schedule::Job& job, const TargetFilter& filter);
  void take_listing(base::Millis at, const events::ProjectListed& project);
  void take_files(const events::Digests& files);
  void take_digests(const std::vector<std::pair<events::HostId, std::string>>& digests);
  // For `hosts`, at the end of a run or in place of one.
  void note_project(const events::ProjectListed& project);
  void note_project() { note_project(project_); }

 private:
  std::string mark_of_missing(events::HostId host) const;

  Preparation& preparation_;
  HostRecords& records_;
  Timeline& timeline_;
  const TargetFilter* filter_ = nullptr;
  std::vector<std::string> targets_;
  events::ProjectListed project_;
  events::Digests files_;
  std::map<events::HostId, std::string> read_;  // each host's digest in the last pass
  std::set<events::HostId> delegates_;
  bool is_tied_ = false;
};

}  // namespace clushible::rollout
