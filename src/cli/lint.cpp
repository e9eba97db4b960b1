#include "clushible/base/error.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/rollout/hazards.hpp"
#include "clushible/rollout/planning.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::cli {

int lint_playbook(const config::Settings& given) {
  config::Settings settings = given;
  config::Selection& selection = settings.selection;
  if (!selection.names_targets() && !settings.runner.no_limit) {
    selection.targets = {"@inventory:all"};
  }
  // Nothing runs, so no host needs guarding.
  selection.disable_validation = selection.allow_protected = true;
  settings.rollout = {.converge = settings.rollout.converge, .waves = settings.rollout.waves};

  rollout::Observer observer(settings);
  rollout::Preparation preparation(settings, observer);
  rollout::HostRecords records(settings, preparation);
  rollout::TargetFilter filter(settings, preparation, records, observer);
  const schedule::Job job = rollout::Planning(settings, preparation, records, filter).plan();
  sys::print(settings.view.json ? rollout::split_as_json(preparation.survey(), job.decision)
                                : rollout::describe_split(preparation.survey(), job.decision,
                                                          settings.verbose > 0));
  if (!job.decision.refusal.empty()) throw base::Error("{}", job.decision.refusal);
  for (const events::Notice& notice : job.decision.notices) {
    if (job.decision.split == schedule::Split::none) sys::say(notice.text);
  }
  return 0;
}

}  // namespace clushible::cli
