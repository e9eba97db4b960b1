// All that comes before a run and touches no host: runners are reached, the playbook is parsed and
// surveyed, targets are checked, and the way to split them is decided.
#pragma once

#include <string>
#include <vector>

#include "clushible/cli/observer.hpp"
#include "clushible/cli/select.hpp"
#include "clushible/engine/fleet.hpp"

namespace clushible::cli {

class Preparation {
 public:
  // Both must outlive this. The runners are on their way when it returns.
  Preparation(const config::Settings& settings, Observer& observer);

  // Waits for a runner to have read the project. Every target is among the job's hosts.
  schedule::Job plan();

  engine::Fleet& fleet() { return fleet_; }
  const model::Survey& survey() const { return survey_; }
  // With the run's identity; it lacks what `plan` finds.
  const model::RunStarted& start() const { return start_; }

 private:
  const config::Settings& settings_;
  Selector selector_;
  std::vector<std::string> runners_;
  model::RunStarted start_;
  engine::Fleet fleet_;
  model::Survey survey_;
};

// A line for each hazard, and one for the way in which the run would be split.
std::string describe_split(const model::Survey& survey, const schedule::Decision& decision);

// What --partition-only and --dry-run print.
std::string describe_batches(const config::Settings& settings, Preparation& preparation,
                             const schedule::Job& job);

}  // namespace clushible::cli
