// `clushible apply`: a check run again, without --check, on the hosts that it would have changed.
#include <fmt/core.h>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/config/load.hpp"
#include "clushible/fleet/fleet_state.hpp"
#include "clushible/journal/store.hpp"
#include "clushible/rollout/environment.hpp"
#include "clushible/rollout/version.hpp"
#include "clushible/runner/command.hpp"
#include "clushible/selection/recorded.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::cli {
namespace {

selection::FinishedRun check_to_apply(const config::Settings& now) {
  const auto& operands = now.line.operands;
  const std::string run = !operands.empty() && operands[0] != "last"
                              ? operands[0]
                              : journal::Store(now.journal)
                                    .latest(journal::named_person(now.journal.by, now.cluster),
                                            journal::Store::Kind::check)
                                    .string();
  selection::FinishedRun check = selection::finished_run(now, run);
  if (!check.start.check) {
    throw base::Error("run {} was no check; name one that 'clushible runs' marks with (check)",
                      check.start.id);
  }
  if (!check.start.module.empty()) {
    throw base::Error("check {} was of one module; run its command without --check",
                      check.start.id);
  }
  return check;
}

// The check's flags, less those that were about checking. The config file may have them too.
std::vector<std::string> applying_flags(std::vector<std::string> flags) {
  const auto ours = std::ranges::find(flags, "--");
  flags.insert(ours, {"--no-check", "--no-fail-on-change"});
  return flags;
}

void refuse_other_options(const events::RunStarted& checked, const config::Settings& settings) {
  const runner::Options& runner = settings.runner;
  const char* what = nullptr;
  if (fleet::playbook_key(settings.cluster, runner.project_dir, runner::playbook_name(runner)) !=
      fleet::playbook_key(checked.cluster, checked.directory, checked.playbook)) {
    what = "the playbook or cluster differs from that";
  } else if (fleet::task_selection({.replay = config::replay_flags(settings)}) !=
             fleet::task_selection(checked)) {
    what = "--tags or --start-at-task differs from that";
  } else if (!checked.options.empty() && rollout::options_digest(runner) != checked.options) {
    what = "the variables, inventory or other options for Ansible differ from those";
  }
  if (what != nullptr) {
    throw base::Error(
        "{} of check {}, by a flag or in the config file; leave that out, or run the check again "
        "with it",
        what, checked.id);
  }
}

}  // namespace

int apply_check(const config::Settings& now) {
  if (config::load_flags(now.line).selection.names_targets()) {
    throw base::Error("apply takes its targets from the check; leave some out with -x");
  }
  const auto [check, run] = check_to_apply(now);
  const auto drifted = check.hosts_in(events::HostState::changed);
  if (const auto unchecked = check.unfinished(); !unchecked.empty()) {
    sys::warn(fmt::format("leaving out {}, which did not get through the check",
                          check.folded(unchecked)));
  }
  if (drifted.empty()) {
    if (!now.report.quiet) sys::say(fmt::format("check {} found nothing to apply", run.id));
    return 0;
  }

  config::Settings settings = replay_on(applying_flags(run.replay), now, run, check.names(drifted));
  rollout::repeat_environment(run, now, settings);
  refuse_other_options(run, settings);
  if (!settings.report.quiet) {
    auto flags = run.replay;
    std::erase_if(flags,
                  [](auto& flag) { return flag == "--check" || flag == "--fail-on-change"; });
    sys::say(fmt::format("applying check {} to {}: {}\n  as {}", run.id,
                         base::counted(drifted.size(), "host"), check.folded(drifted),
                         config::display_command(config::parse_command_line(flags))));
  }
  return run_checked(settings, &check);
}

}  // namespace clushible::cli
