// Which hosts a command means.
#include "clushible/base/error.hpp"
#include "sections.hpp"

namespace clushible::config {
namespace {

void check_limit(const std::string& limit) {
  if (limit.find_first_not_of(",: \t\n") == std::string::npos) {
    throw base::Error("'{}' names no host, and Ansible would take it for all of them", limit);
  }
}

}  // namespace

// clang-format off
Options target_options(Settings& s) {
  auto& selection = s.selection;
  return {
    {"clushible.targets", "-w --targets NODES", node_sets(selection.targets),
     "The hosts to run on. Repeatable; a lone - reads standard input.", common | once | for_sets},
    {"clushible.exclude", "-x --exclude NODES", node_sets(selection.exclude),
     "Leave these hosts out. Repeatable; flags add to the file's value.",
     common | once | additive | for_sets},
    {"", "-a --all", flag(selection.all),
     "Run on all hosts. They are those of the default group source, or else of the inventory. It "
     "cannot go with -w or --hostfile.",
     common | once | for_sets},
    {"clushible.within", "--within NODES", node_sets(selection.within),
     "Work on the targets as a part of these hosts: each ends as in a run on all of them. The "
     "others are only read. Repeatable.", once | for_run | for_lint},
    {"", "--no-limit", flag(s.runner.no_limit),
     "Run as ansible-playbook does without a limit, also on localhost and on hosts from add_host. "
     "With it, -w names those of the latter that cannot be foreseen.",
     once | for_run | for_lint},
    {"", "--hostfile --machinefile FILE", list(selection.hostfiles),
     "Read targets from a file of node sets. Repeatable.", once | for_sets},
    {"", "-l --limit PATTERN", checked(text(s.runner.limit), check_limit),
     "Narrow the targets by an Ansible pattern, before the split.", ansible | once},
    {"clushible.valid_targets", "--valid-targets NODES", node_sets(selection.valid_targets),
     "A target outside this set stops the run before it starts.", safeguard | for_guards},
    {"clushible.disable_target_validation", "--disable-target-validation",
     flag(selection.disable_validation), "Do not check the targets against valid_targets.",
     safeguard | for_guards},
    {"clushible.protected", "--protected NODES", node_sets(selection.protected_hosts),
     "Refuse these hosts as targets. Flags add to the file's value.", safeguard | additive | for_guards},
    {"", "--allow-protected", flag(selection.allow_protected), "Accept protected targets.", for_guards},
    {"clushible.groups_dir", "--groups-dir DIR", path(s.groups.directory),
     "Read groups.conf and clush.conf here instead of on ClusterShell's search path.", for_groups},
    {"clushible.group_source", "-s --groupsource SOURCE", text(s.groups.source),
     "The source of groups that name none, instead of the default in groups.conf.", for_groups},
    {"clushible.group_timeout", "--group-timeout SECONDS",
     seconds(s.groups.timeout, base::Millis(100)), "The limit of one command of a group source.",
     for_groups},
  };
}
// clang-format on

}  // namespace clushible::config
