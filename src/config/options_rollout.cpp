// How a run is split, when it starts and when it stops.
#include "sections.hpp"

namespace clushible::config {

// clang-format off
Options split_options(Settings& s) {
  auto& schedule = s.schedule;
  return {
    {"clushible.runners", "--runners NODES", node_sets(s.selection.runners),
     "The hosts that run Ansible. The default is this machine, without SSH.", common},
    {"ansible.forks", "-f --forks N", number(schedule.forks),
     "Hosts in flight on each runner; 0 is automatic.", ansible | for_run | for_doctor},
    {"clushible.fscale", "--fscale N", number(schedule.fscale),
     "Forks for each core of a runner when forks is 0; 0 is automatic.", for_run | for_doctor},
    {"clushible.nsets", "-n --nsets N", number(schedule.nsets),
     "The number of batches, at most one for each target; 0 is automatic.", for_run},
    {"clushible.distribution", "--distribution HOW",
     choice(schedule.distribution, {"auto", "scatter", "pack"}),
     "scatter makes batches of near-equal size, and pack makes batches of forks targets.", for_run},
    {"clushible.split", "--split HOW",
     choice(schedule.split, {"exact", "free", "lockstep", "independent", "none"}),
     "exact, the default, keeps the meaning and the order of one ansible-playbook. free lets hosts "
     "overtake each other between hazards, and lockstep makes them wait at every task. independent "
     "lets each batch run by itself, and none makes one batch.", for_run | for_lint},
    {"clushible.localhost", "--localhost RUNNER", text(schedule.localhost),
     "The home runner, which is localhost to the playbook. It is remembered for the project, and is "
     "at first the first runner.", for_run | for_lint},
    {"clushible.max_hosts", "--max-hosts N", number(schedule.max_hosts),
     "Hosts in flight over all runners.", for_run},
    {"clushible.transport core.transport", "--transport HOW", choice(s.project.transport, {"nfs", "git"}),
     "How the project reaches the runners. With nfs they see it on a shared file system; git sends "
     "them one commit."},
    {"clushible.git_ref", "--git-ref REF", text(s.project.git_ref),
     "The commit that --transport git sends. The default is HEAD."},
    {"clushible.ship", "--ship PATH", list(s.project.shipped),
     "With --transport git, also send this untracked path, such as installed roles. It starts at "
     "the project directory. Repeatable."},
    {"clushible.topology", "--topology FILE", path(s.placement.topology),
     "Read placement rules from a topology.conf of ClusterShell."},
    {"core.dry_run", "--dry-run", flag(s.dry_run),
     "Show the command of each batch and run no playbook.", once | for_run},
    {"clushible.partition_only", "--partition-only", flag(s.partition_only),
     "Show the batches and exit.", once | for_run},
  };
}

Options fault_options(Settings& s) {
  return {
    {"clushible.retries", "--retries N", number(s.schedule.retries),
     "Further attempts for lost, timed-out and unreachable hosts.", for_run | for_lint},
    {"clushible.retry_pause", "--retry-pause SECONDS", seconds(s.schedule.retry_pause),
     "The pause before the first further attempt. It doubles each time, up to a minute."},
    {"clushible.runner_timeout", "--runner-timeout SECONDS",
     seconds(s.engine.runner_timeout, base::Millis(1000)),
     "Silence after which a runner counts as lost and stops its own work.", for_surveys},
    {"clushible.task_timeout", "--task-timeout SECONDS", seconds(s.runner.task_timeout),
     "The limit of one task on one host; 0 is none.", for_run | for_doctor},
    {"clushible.run_timeout", "--run-timeout SECONDS", seconds(s.engine.run_timeout),
     "The limit of the whole run; 0 is none.", for_surveys},
    {"clushible.canary", "--canary N", number(s.schedule.canary),
     "Run this many hosts first, and stop if one fails.", for_run | for_lint},
    {"clushible.allow_partial", "--allow-partial", flag(s.schedule.allow_partial),
     "Leave out the hosts that a pass does not work on, even where others read them. Each pass is "
     "then one ansible-playbook --limit of its hosts.", for_run | for_lint},
    {"clushible.max_failures", "--max-failures N|P%", share(s.schedule.max_failures),
     "Stop the rollout when more hosts than this have failed."},
    {"clushible.tolerate_unreachable", "--tolerate-unreachable N|P%", share(s.rollout.tolerate_unreachable),
     "This many unreachable hosts leave the exit status at 0."},
  };
}

Options fleet_options(Settings& s) {
  return {
    {"clushible.stale", "--stale DURATION", seconds(s.rollout.stale),
     "Run only the targets that need it. They are those without a success for this long, or that "
     "have since failed, rebooted, or got other project files or options. If there are none, nothing "
     "is printed or recorded. 'off' runs all.", once},
    {"clushible.skip_down", "--skip-down", flag(s.rollout.skip_down),
     "Leave out the targets that do not answer. They are unreachable, which affects the exit status "
     "only if none answered."},
    {"clushible.wait_for_hosts", "--wait-for-hosts DURATION", seconds(s.rollout.wait_for_hosts),
     "Before the start, wait up to this long for all targets to accept a login."},
    {"clushible.record_boots", "--record-boots", flag(s.engine.records_boots),
     "Ask each host for its boot id as it ends. Without it, --stale goes by the uptime."},
  };
}

Options wave_options(Settings& s) {
  return {
    {"clushible.waves", "--waves GROUPS", list(s.rollout.waves),
     "Run one group after another, and stop when one fails. Give them in order, with commas, or "
     "as '@rack*' for all that match. Each target must be in exactly one."},
    {"clushible.before_wave", "--before-wave COMMAND", text(s.hooks.before_wave),
     "A shell command to run before each wave. It gets the wave's hosts in $CLUSHIBLE_NODES.",
     secret},
    {"clushible.after_wave", "--after-wave COMMAND", text(s.hooks.after_wave),
     "A shell command to run after each wave, however it ends. It also gets $CLUSHIBLE_OK_NODES "
     "and $CLUSHIBLE_FAILED_NODES.", secret},
    {"clushible.drain", "--drain HOW", choice(s.rollout.drain, {"off", "slurm"}),
     "With slurm, work on each node only while Slurm has it drained and idle. It is resumed if it "
     "succeeds."},
    {"clushible.max_drained", "--max-drained N|P%", share(s.rollout.max_drained),
     "How many nodes --drain may have out of service, failed ones included. The default is 10%, and "
     "at least one."},
  };
}

Options unattended_options(Settings& s) {
  return {
    {"clushible.on_locked", "--on-locked HOW", choice(s.locks.on_locked, {"fail", "skip", "wait"}),
     "What to do about targets that another run holds."},
    {"clushible.lock_timeout", "--lock-timeout SECONDS", seconds(s.locks.timeout),
     "The limit of --on-locked wait; 0 is none."},
    {"clushible.outside_window", "--outside-window HOW",
     choice(s.windows.outside, {"fail", "skip", "run"}),
     "What an applying run does when no maintenance window is open. skip exits with 0."},
    {"clushible.random_delay", "--random-delay SECONDS", seconds(s.rollout.random_delay),
     "Wait for up to this long before the start.", once},
    {"clushible.converge", "--converge", flag(s.rollout.converge),
     "Check first, and apply only to the hosts that would change.", for_run | for_lint},
    {"clushible.hook", "--hook COMMAND", text(s.hooks.after_run),
     "A shell command that gets the JSON report on its input after each run.", secret},
    {"clushible.hook_timeout", "--hook-timeout SECONDS",
     seconds(s.hooks.timeout, base::Millis(100)), "The limit of the hook."},
    {"clushible.fail_on_change", "--fail-on-change", flag(s.fail_on_change),
     "Exit with 5 if a host changed."},
    {"core.logging_level logging.level", "--logging-level LEVEL",
     choice(s.log_level, {"DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"}),
     "The least level that is logged.", for_run | for_lint},
    {"logging.file", "--log-file FILE", path(s.logging.file), "Append the log to this file.",
     for_surveys},
    {"logging.syslog_socket", "--syslog-socket FILE", path(s.logging.syslog_socket),
     "Where each run's audit line goes. The default is $CLUSHIBLE_SYSLOG_SOCKET, or else /dev/log."},
  };
}
// clang-format on

}  // namespace clushible::config
