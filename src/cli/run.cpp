// The main job. Runners are reached and read the project; the targets are checked against what they
// read; the scheduler hands the hosts out; and the observer turns the events into one report.
#include "clushible/base/error.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/cli/console.hpp"
#include "clushible/cli/preparation.hpp"
#include "clushible/journal/history.hpp"

namespace clushible::cli {

int run_playbook(const config::Settings& settings) {
  Observer observer(settings);
  Preparation preparation(settings, observer);
  schedule::Job job = preparation.plan();
  if (!job.decision.refusal.empty()) throw base::Error("{}", job.decision.refusal);
  for (const model::Notice& notice : job.decision.notices) observer.event({{}, notice});
  if (settings.partition_only || settings.dry_run) {
    print(describe_batches(settings, preparation, job));
    return 0;
  }

  model::RunStarted start = preparation.start();
  start.split = schedule::name_of(job.decision.mode);
  start.targets = job.targets;
  job.durations = journal::earlier_durations(observer.store(), start);
  preparation.fleet().run(std::move(start), std::move(job));
  return observer.finish();
}

}  // namespace clushible::cli
