#include "clushible/config/table.hpp"

#include "clushible/base/error.hpp"
#include "clushible/nodeset/parse.hpp"

namespace clushible::config {
namespace {

using Options = std::vector<Option>;

constexpr unsigned for_sets = for_surveys | for_nodeset;
constexpr unsigned for_guards = for_run | for_doctor;

Field node_sets(std::vector<std::string>& patterns) {
  return checked(list(patterns), nodeset::check_syntax);
}

void check_limit(const std::string& limit) {
  if (limit.find_first_not_of(",: \t\n") == std::string::npos) {
    throw base::Error("'{}' names no host, and Ansible would take it for all of them", limit);
  }
}

void check_variable(const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  if (name.empty() || name.find_first_of(" \t\n$") != std::string::npos) {
    throw base::Error("expected NAME or NAME=VALUE, with no blank or $ in the name");
  }
}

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
     "Run on all hosts. They are those of the default group source, or else of the inventory.",
     common | once | for_sets},
    {"", "--no-limit", flag(s.runner.no_limit),
     "Run as ansible-playbook does without a limit, also on localhost and on hosts from add_host. "
     "With it, -w names those of the latter that cannot be foreseen.",
     once | recent | for_run | for_lint},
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

Options playbook_options(Settings& s) {
  auto& runner = s.runner;
  return {
    {"ansible.playbook", "--playbook FILE", text(runner.playbook),
     "The playbook, which can also be the last argument. A relative path starts at the project "
     "directory."},
    {"", "--then-playbook FILE", list(runner.later_playbooks),
     "A playbook to run after the first, as are further arguments. Repeatable.", recent},
    {"ansible.env", "--env NAME[=VALUE]", checked(list(runner.environment), check_variable),
     "Set a variable for Ansible on the runners, by default to its value here. Repeatable; flags "
     "add to the file's.", once | secret | additive | recent | for_groups},
    {"ansible.forward_env", "--forward-env", flag(runner.forward_env),
     "Give the runners this machine's ANSIBLE_* variables.", recent | for_groups},
    {"ansible.inventory", "-i --inventory --inventory-file PATH", list(runner.inventory),
     "An inventory file or directory. Repeatable; the default is ansible.cfg's.",
     common | ansible | for_groups},
    {"ansible.project_dir", "--project-dir DIR", path(runner.project_dir),
     "The working directory on the runners. The default is the current one.", for_groups},
    {"ansible.playbook_cmd", "--playbook-cmd PROGRAM", text(runner.playbook_cmd),
     "The ansible-playbook program on the runners.", for_groups},
    {"ansible.tags", "-t --tags TAGS", commas(runner.tags),
     "Run only tasks with these tags. Repeatable.", common | ansible},
    {"ansible.skip_tags", "--skip-tags TAGS", commas(runner.skip_tags),
     "Skip tasks with these tags. Repeatable.", ansible},
    {"ansible.check", "-C --check", flag(runner.check),
     "Change nothing; report what would change.", common | ansible},
    {"ansible.vault_password_file ansible.vault_passwd_file",
     "--vault-password-file --vault-pass-file --ansible-vault-passwd-file FILE",
     text(runner.vault_password_file),
     "The vault password file, on the runners. Give further ones with --vault-id.", ansible | for_groups},
    {"", "-J --ask-vault-pass --ask-vault-password", flag(runner.ask_vault_pass),
     "Ask once for the vault password.", ansible},
    {"", "-K --ask-become-pass", flag(runner.ask_become_pass),
     "Ask once for the privilege escalation password.", ansible},
    {"", "-k --ask-pass", flag(runner.ask_pass),
     "Ask once for the password of the targets.", ansible},
    {"ansible.accelerate", "--accelerate", flag(runner.accelerate),
     "Use the built-in speed-ups of Ansible, which keep its results."},
    {"ansible.mitogen", "--mitogen", flag(runner.mitogen),
     "Use Mitogen, which must be installed on the runners."},
  };
}

Options passed_options(Settings& s) {
  const auto pass = [&](std::string_view keys, std::string_view usage, Shape shape,
                        std::string_view help, unsigned traits = 0) {
    Option option{keys, usage, {}, help, traits | ansible};
    option.field = passed(s.runner.arguments, option.long_flag(), shape);
    return option;
  };
  const auto refuse = [](std::string_view usage, std::string_view why) {
    return Option{"", usage, {Shape::flag}, why, ansible | refused};
  };
  constexpr std::string_view plain = "it runs nothing on the targets; use ansible-playbook itself";
  return {
    pass("ansible.extra_vars", "-e --extra-vars VARS", Shape::list,
         "Set variables: key=value, YAML, JSON or @file. Repeatable; flags add to the file's.",
         common | secret | additive),
    pass("ansible.diff", "-D --diff", Shape::flag, "Show the differences in changed files.", common),
    pass("ansible.become", "(-b) --become", Shape::flag, "Run tasks with privilege escalation."),
    pass("", "--become-method METHOD", Shape::text, "How privileges are escalated."),
    pass("", "--become-user USER", Shape::text, "The user to become."),
    pass("", "--become-password-file --become-pass-file FILE", Shape::text,
         "The privilege escalation password file, on the runners."),
    pass("", "-u --user USER", Shape::text, "The login name on the targets."),
    pass("", "(-c) --connection PLUGIN", Shape::text, "How the runners reach the targets."),
    pass("", "--connection-password-file --conn-pass-file FILE", Shape::text,
         "The file with the password of the targets, on the runners."),
    pass("", "--private-key --key-file FILE", Shape::text,
         "The key for the targets, on the runners."),
    pass("", "-T --timeout SECONDS", Shape::text, "Ansible's connection timeout."),
    pass("", "--ssh-common-args ARGS", Shape::text, "For Ansible's ssh, scp and sftp.", dashed),
    pass("", "--ssh-extra-args ARGS", Shape::text, "For Ansible's ssh.", dashed),
    pass("", "--scp-extra-args ARGS", Shape::text, "For Ansible's scp.", dashed),
    pass("", "--sftp-extra-args ARGS", Shape::text, "For Ansible's sftp.", dashed),
    pass("ansible.vault_id", "--vault-id ID", Shape::list, "A vault identity. Repeatable."),
    pass("", "-M --module-path PATH", Shape::list, "Look for modules here first. Repeatable."),
    pass("", "--start-at-task NAME", Shape::text, "Start at the task with this name."),
    pass("", "--force-handlers", Shape::flag, "Run handlers even after a task fails."),
    pass("", "--flush-cache", Shape::flag, "Clear the fact cache first."),
    pass("", "(-v) (--verbose)", Shape::counter, "Ansible's own verbosity."),
    refuse("--step", "batches cannot ask before each task; use --start-at-task, --tags or --canary"),
    refuse("(--version)", plain),
    refuse("(-h) (--help)", plain),
  };
}

Options inquiry_options(Settings& s) {
  auto& inquiry = s.runner.inquiry;
  const auto lists = [&](std::string_view flag, std::string_view help) {
    return Option{"", flag, passed(inquiry.listing, std::string(flag), Shape::flag), help, ansible | once};
  };
  return {
    {"", "-m --module-name MODULE", text(inquiry.module),
     "Run this one module in place of a playbook. Each distinct answer is shown once.", common | recent},
    {"", "--args ARGS", text(inquiry.arguments),
     "The arguments of -m, as for 'ansible -a'. Without -m, the module is command.",
     common | secret | recent},
    {"clushible.keep_results", "--keep-results WHOSE", choice(inquiry.keep, {"failed", "changed", "all"}),
     "Whose whole results are stored, for 'show --full' and the HTML report. Those of failures "
     "always are.", recent},
    {"", "--raw", flag(inquiry.raw),
     "Show Ansible's own output as it comes, and pass -v on to it. It can hold secrets, and is "
     "never stored.", once | recent},
    lists("--list-hosts", "Print each play's hosts, and run nothing."),
    lists("--list-tasks", "Print the tasks that would run, and run nothing."),
    lists("--list-tags", "Print the playbook's tags, and run nothing."),
    lists("--syntax-check", "Have Ansible read the playbook, and run nothing."),
  };
}

Options split_options(Settings& s) {
  auto& schedule = s.schedule;
  return {
    {"clushible.runners", "--runners NODES", node_sets(s.selection.runners),
     "The hosts that run Ansible. The default is this machine, without SSH.", common},
    {"ansible.forks", "-f --forks N", number(schedule.forks),
     "Hosts in flight on each runner; 0 is automatic.", common | ansible | for_run | for_doctor},
    {"clushible.fscale", "--fscale N", number(schedule.fscale),
     "Forks for each core of a runner when forks is 0; 0 is automatic.", for_run | for_doctor},
    {"clushible.nsets", "-n --nsets N", number(schedule.nsets),
     "The number of batches, at most one for each target; 0 is automatic.", for_run},
    {"clushible.distribution", "--distribution HOW",
     choice(schedule.distribution, {"auto", "scatter", "pack"}),
     "scatter makes batches of near-equal size, and pack makes batches of forks targets.", for_run},
    {"clushible.split", "--split HOW",
     choice(schedule.split, {"exact", "lockstep", "independent", "none"}),
     "exact, the default, keeps the meaning of one ansible-playbook. lockstep also makes all hosts "
     "wait at every task, independent lets each batch run by itself, and none makes one batch.",
     for_run | for_lint},
    {"clushible.max_hosts", "--max-hosts N", number(schedule.max_hosts),
     "Hosts in flight over all runners.", for_run},
    {"clushible.transport core.transport", "--transport HOW", choice(s.guard.transport, {"nfs", "git"}),
     "How the project reaches the runners. With nfs they see it on a shared file system; git sends "
     "them one commit."},
    {"clushible.git_ref", "--git-ref REF", text(s.guard.git_ref),
     "The commit that --transport git sends. The default is HEAD."},
    {"clushible.ship", "--ship PATH", list(s.guard.shipped),
     "With --transport git, also send this untracked path, such as installed roles. It starts at "
     "the project directory. Repeatable.", recent},
    {"clushible.topology", "--topology FILE", path(s.guard.topology),
     "Read placement rules from a topology.conf of ClusterShell."},
    {"core.dry_run", "--dry-run", flag(s.dry_run),
     "Show the command of each batch and run no playbook.", once | for_run},
    {"clushible.partition_only", "--partition-only", flag(s.partition_only),
     "Show the batches and exit.", common | once | for_run},
  };
}

Options fault_options(Settings& s) {
  return {
    {"clushible.retries", "--retries N", number(s.schedule.retries),
     "Further attempts for lost, timed-out and unreachable hosts.", for_run | for_lint},
    {"clushible.retry_pause", "--retry-pause SECONDS", seconds(s.schedule.retry_pause),
     "The pause before the first further attempt. It doubles each time, up to a minute.", recent},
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
     "Let --canary, --converge and --retries go ahead where hosts observe each other. Each pass is "
     "then one ansible-playbook --limit of its hosts.", recent | for_run | for_lint},
    {"clushible.max_failures", "--max-failures N|P%", share(s.schedule.max_failures),
     "Stop the rollout when more hosts than this have failed."},
    {"clushible.tolerate_unreachable", "--tolerate-unreachable N|P%", share(s.guard.tolerate_unreachable),
     "This many unreachable hosts leave the exit status at 0."},
  };
}

Options fleet_options(Settings& s) {
  return {
    {"clushible.stale", "--stale DURATION", seconds(s.guard.stale),
     "Run only the targets that need it. They are those without a success for this long, or that "
     "have since failed, rebooted, or got other project files or options. If there are none, nothing "
     "is printed or recorded. 'off' runs all.", once | recent},
    {"clushible.skip_down", "--skip-down", flag(s.guard.skip_down),
     "Leave out the targets that do not answer. They are unreachable, which spoils the exit status "
     "only if none answered.", recent},
    {"clushible.wait_for_hosts", "--wait-for-hosts DURATION", seconds(s.guard.wait_for_hosts),
     "Before the start, wait up to this long for all targets to accept a login.", recent},
    {"clushible.record_boots", "--record-boots", flag(s.engine.records_boots),
     "Ask each host for its boot id as it ends. Without it, --stale goes by the uptime.", recent},
  };
}

Options wave_options(Settings& s) {
  return {
    {"clushible.waves", "--waves GROUPS", list(s.guard.waves),
     "Run one group after another, and stop when one fails. Give them in order, with commas, or "
     "as '@rack*' for all that match. Each target must be in exactly one.", recent},
    {"clushible.before_wave", "--before-wave COMMAND", text(s.guard.before_wave),
     "A shell command to run before each wave. It gets the wave's hosts in $CLUSHIBLE_NODES.",
     secret | recent},
    {"clushible.after_wave", "--after-wave COMMAND", text(s.guard.after_wave),
     "A shell command to run after each wave, however it ends. It also gets $CLUSHIBLE_OK_NODES "
     "and $CLUSHIBLE_FAILED_NODES.", secret | recent},
  };
}

Options unattended_options(Settings& s) {
  return {
    {"clushible.on_locked", "--on-locked HOW", choice(s.guard.on_locked, {"fail", "skip", "wait"}),
     "What to do about targets that another run holds."},
    {"clushible.lock_timeout", "--lock-timeout SECONDS", seconds(s.guard.lock_timeout),
     "The limit of --on-locked wait; 0 is none."},
    {"clushible.outside_window", "--outside-window HOW",
     choice(s.guard.outside_window, {"fail", "skip", "run"}),
     "What an applying run does when no maintenance window is open. skip exits with 0."},
    {"clushible.random_delay", "--random-delay SECONDS", seconds(s.guard.random_delay),
     "Wait for up to this long before the start.", once},
    {"clushible.converge", "--converge", flag(s.guard.converge),
     "Check first, and apply only to the hosts that would change.", for_run | for_lint},
    {"clushible.hook", "--hook COMMAND", text(s.guard.hook),
     "A shell command that gets the JSON report on its input after each run.", secret},
    {"clushible.hook_timeout", "--hook-timeout SECONDS",
     seconds(s.guard.hook_timeout, base::Millis(100)), "The limit of the hook."},
    {"clushible.fail_on_change", "--fail-on-change", flag(s.fail_on_change),
     "Exit with 5 if a host changed."},
    {"core.logging_level logging.level", "--logging-level LEVEL",
     choice(s.log_level, {"DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"}),
     "The least level that is logged.", for_run | for_lint},
    {"logging.file", "--log-file FILE", path(s.guard.log_file), "Append the log to this file.",
     for_surveys},
    {"logging.syslog_socket", "--syslog-socket FILE", path(s.guard.syslog_socket),
     "Where each run's audit line goes. The default is $CLUSHIBLE_SYSLOG_SOCKET, or else /dev/log."},
  };
}

Options slurm_options(Settings& s) {
  auto& slurm = s.guard.slurm;
  return {
    {"slurm.enabled", "--slurm", flag(slurm.enabled),
     "Take the nodes of the current Slurm job as runners, and reach them through srun."},
    {"slurm.partition", "--slurm-partition NAME", text(slurm.partition),
     "Request the runners from this partition, for the time of the run."},
    {"slurm.nodes", "--slurm-nodes N", number(slurm.nodes, 1), "The number of runners to request."},
    {"slurm.options", "--slurm-options ARGS", list(slurm.options, Shape::words),
     "Further arguments of salloc, such as --time=30. Repeatable.", dashed},
    {"slurm.wait", "--slurm-wait SECONDS", seconds(slurm.wait),
     "How long the request may wait in the queue; 0 is no limit."},
  };
}

Options output_options(Settings& s) {
  return {
    {"clushible.report", "--report FILE", list(s.report.files, Shape::paths),
     "Also write a .json, .xml, .html or .prom report. The .xml is JUnit. Repeatable.",
     common | once | for_run | for_doctor | for_show},
    {"", "--events FILE", text(s.report.events),
     "Write each event as a line of JSON, as it happens. '-' is standard output.", once},
    {"clushible.color", "--color WHEN", choice(s.report.color, {"auto", "always", "never"}),
     "Colour the report and the progress display. 'auto' needs a terminal and no NO_COLOR.",
     once | for_surveys | for_show | for_listings | for_hosts},
    {"clushible.collate", "-b --collate", flag(s.report.collate),
     "Show equal output once, under a folded node set.", for_run | for_show},
    {"clushible.coll_header", "-L --coll-header", flag(s.report.coll_header),
     "Write 'nodeset: text' lines instead of clubak's header blocks.", for_run | for_show},
    {"clushible.quiet", "-q --quiet", flag(s.report.quiet), "Print nothing when all is well.",
     once | for_run | for_lint | for_show | for_nodeset},
    {"core.verbose", "-v --verbose", counter(s.verbose),
     "Say more. Counted; -vvv also shows the effective settings.", once | for_all},
  };
}

Options connection_options(Settings& s) {
  auto& connection = s.connection;
  return {
    {"ssh.client", "--ssh CLIENT", choice(connection.ssh, {"auto", "libssh2", "openssh"}),
     "The SSH client that reaches the runners."},
    {"ssh.user", "--ssh-user USER", text(connection.user), "The login name on the runners."},
    {"ssh.identity_file", "--ssh-identity FILE", path(connection.identity_file),
     "The private key for the runners."},
    {"ssh.options", "-o --ssh-options ARGS", list(connection.ssh_options, Shape::words),
     "Further arguments of ssh, such as '-F FILE' or -oPort=2222. Repeatable.", dashed},
    {"ssh.program", "--ssh-program PROGRAM", text(connection.ssh_program),
     "The OpenSSH client. The default is ssh from PATH."},
    {"ssh.connect_timeout", "--connect-timeout SECONDS", seconds(connection.connect_timeout),
     "The limit for reaching a runner; 0 leaves it to ssh_config."},
    {"clushible.launch_command", "--launch-command COMMAND",
     list(connection.launch_command, Shape::words),
     "Start work on a runner with this instead of SSH. {runner} stands for its name."},
  };
}

Options general_options(Settings& s) {
  return {
    {"", "-c --config FILE", path(s.config_file), "The config file.", common},
    {"clushible.cluster", "--cluster NAME", text(s.cluster),
     "Lay the table [cluster.NAME] over the other settings."},
    {"clushible.state_dir", "--state-dir DIR", path(s.journal.state_dir),
     "Where journals, history and locks are kept. The default is /var/lib/clushible if it is "
     "writable, or else the user's XDG state directory."},
    {"", "--by USER", text(s.journal.by),
     "Whose runs are meant, instead of your own. 'cron' is all unattended ones.", once | recent},
    {"history.group", "--journal-group GROUP", text(s.journal.group),
     "Let this group read new journals. They hold the values of -e.", once | recent | for_run},
    {"history.keep_days", "--keep-days N", number(s.journal.keep_days),
     "Prune runs that are older than this. 0 is no limit.", once | for_run},
    {"history.keep_runs", "--keep-runs N", number(s.journal.keep_runs),
     "Prune all but this many runs. 0 is no limit.", once | for_run},
    {"history.keep_megabytes", "--keep-megabytes N", number(s.journal.keep_megabytes),
     "Prune the oldest runs until the journals fit in this. 0 is no limit.", once | for_run},
    {"", "--dump-config-template", flag(s.dump_template), "Print a config file to start from."},
    {"", "-V --version", flag(s.version), "Print the version."},
    {"", "-h --help", flag(s.help), "Print the common options."},
    {"", "--help-all", flag(s.help_all), "Print all options.", common},
  };
}

Options retry_options(Settings& s) {
  return {{"", "--state STATE", list(s.view.states),
           "Retry only the hosts in this state, such as failed or unreachable. Repeatable. With a "
           "path, this is short for --state-dir.", recent}};
}

Options show_options(Settings& s) {
  return {
    {"", "-w --host NODES", node_sets(s.view.hosts), "Show only these hosts. For one, also list its tasks."},
    {"", "--state STATE", list(s.view.states),
     "Show only hosts in this state, or 'unfinished' for all that retry takes up. Repeatable."},
    {"", "--task TEXT", text(s.view.task),
     "Show only tasks with this in their name, and the hosts on which they changed, failed or printed."},
    {"", "--full", flag(s.view.full), "Also print the whole results that the run kept.", recent},
    {"", "--nodeset", flag(s.view.bare), "Print only the hosts, as one node set."},
  };
}

Options hosts_options(Settings& s) {
  return {
    {"", "-w --host NODES", node_sets(s.view.hosts), "Show only these hosts."},
    {"", "--playbook FILE", text(s.runner.playbook), "Show only this playbook."},
    {"", "--state STATE", list(s.view.states),
     "Show only hosts whose last state is this, or 'unfinished' for all that did not succeed. "
     "Repeatable."},
    {"", "--drifted", flag(s.view.drifted), "Show only hosts on which a check found drift."},
    {"", "--stale DURATION", seconds(s.view.stale),
     "Show only hosts that have not succeeded for this long, or have failed or rebooted since."},
    {"", "--nodeset", flag(s.view.bare), "Print only the hosts, as one node set."},
    {"", "--json", flag(s.view.json), "Print all that is known of each host, as JSON."},
  };
}

Options facts_options(Settings& s) {
  return {{"", "--json", flag(s.view.json), "Print the values as JSON.", recent}};
}

Options listing_options(Settings& s) {
  return {{"", "-n --last N", number(s.view.last),
           "List this many runs. The default is 20 on a terminal, and otherwise all."}};
}

Options lint_options(Settings& s) {
  return {{"", "--json", flag(s.view.json), "Print the mode and every hazard as JSON.", recent}};
}

Options status_options(Settings& s) {
  return {{"", "--once", flag(s.view.once), "Print the progress once, also on a terminal."}};
}

Options nodeset_options(Settings& s) {
  auto& nodeset = s.nodeset;
  const Field operand{.get = [] { return std::vector<std::string>{}; }};
  return {
    {"", "-f --fold", flag(nodeset.fold), "Print the short form."},
    {"", "-e --expand", flag(nodeset.expand), "Print every name."},
    {"", "-c --count", flag(nodeset.count), "Print the number of names."},
    {"", "-r --regroup", flag(nodeset.regroup), "Print the short form, with groups where they fit."},
    {"", "-l --list", counter(nodeset.list),
     "Print the groups of the source, or those that have any of the given hosts. -ll adds their "
     "hosts, and -lll also the counts."},
    {"", "-L --list-all", counter(nodeset.list_all), "As -l, for every source."},
    {"", "--groupsources --list-sources", flag(nodeset.sources),
     "Print the group sources, the default first.", recent},
    {"", "-x --exclude NODES", operand, "Take these names out of what stands to the left.",
     in_order | dashed},
    {"", "-i --intersection NODES", operand, "Keep only the names that are also in this set.",
     in_order | dashed},
    {"", "-X --xor NODES", operand, "Keep the names that are in exactly one of the two.",
     in_order | dashed},
    {"", "-R --rangeset", flag(nodeset.range_set), "Work on bare numbers, such as 1-9,12."},
    {"", "-I --slice RANGES", text(nodeset.slice),
     "Keep the names at these positions. 0 is the first, and -1 the last.", dashed},
    {"", "--pick N", number(nodeset.pick), "Keep this many names, chosen at random."},
    {"", "--split N", number(nodeset.split), "Print this many parts of near-equal size, one a line."},
    {"", "--contiguous", flag(nodeset.contiguous), "Print each gapless part on its own line."},
    {"", "--autostep N|P%|auto", text(nodeset.autostep),
     "Fold evenly spaced numbers as FIRST-LAST/STEP if there are at least N of them, P percent of "
     "the set, or with auto all of it."},
    {"", "--axis RANGES", text(nodeset.axis),
     "Fold only these numbers of each name. 1 is the first, and -1 the last.", dashed},
    {"", "--last-axis", flag(nodeset.last_axis), "The same as --axis -1, which older Slurm needs."},
    {"", "-S --separator TEXT", text(nodeset.separator),
     "What stands between expanded names; '\\n' gives one a line.", dashed},
    {"", "-O --output-format FORMAT", text(nodeset.format),
     "Put each name, or the count, through a printf format such as '%s-ib'.", dashed},
    {"", "-G --groupbase", flag(nodeset.bare_groups), "Print groups without their source."},
    {"", "--groupsconf FILE", path(s.groups.file), "Read this file in place of groups.conf."},
    {"", "-d --debug", counter(s.verbose), "The same as -v."},
  };
}

template <typename Rule, typename Keys>
Rules rules(std::string_view name, std::vector<Rule>& rows, std::string_view help, Keys keys) {
  return {name, help, [&rows] { return rows.size(); }, [&rows](std::size_t n) { rows.resize(n); },
          [&rows, keys](std::size_t row) { return keys(rows[row]); }};
}

}  // namespace

std::vector<Rules> rule_tables(Settings& settings) {
  const auto node_set = [](std::string& value) { return checked(text(value), nodeset::check_syntax); };
  return {
    rules("placement", settings.guard.placement,
          "Which runners may serve which targets. Targets without a rule may go anywhere.",
          [=](guard::PlacementRule& rule) { return Options{
      {"targets", "NODES", node_set(rule.targets), "The targets of this rule.", required},
      {"primary", "NODES", node_set(rule.primary), "The preferred runners, among the allowed."},
      {"allowed", "NODES", node_set(rule.allowed), "The only runners for them, also on failover."},
    }; }),
    rules("runner", settings.guard.runner_limits, "The limit of some runners.",
          [=](guard::RunnerRule& rule) { return Options{
      {"names", "NODES", node_set(rule.names), "The runners of this rule.", required},
      {"forks", "N", number(rule.forks, 1), "Hosts in flight on each of them.", required},
    }; }),
    rules("window", settings.guard.windows,
          "A maintenance window. If there are any, no applying batch starts outside them.",
          [](guard::WindowRule& rule) { return Options{
      {"days", "DAYS", text(rule.days), "Such as mon-fri,sun. The default is every day."},
      {"hours", "HOURS", text(rule.hours), "Such as 22:00-06:00. The default is all day."},
      {"time_zone", "ZONE", text(rule.time_zone),
       "Such as America/Denver. The default is this machine's."},
    }; }),
  };
}

// clang-format on

std::vector<Option> option_table(Settings& settings) {
  Options table;
  const auto add = [&](std::string_view heading, Options options, std::string_view command = {},
                       unsigned audience = for_run) {
    for (auto& option : options) {
      option.heading = heading;
      option.command = command;
      if ((option.traits & for_all) == 0) option.traits |= audience;
      table.push_back(std::move(option));
    }
  };
  add("Targets", target_options(settings), "", for_surveys);
  add("Playbook", playbook_options(settings), "", for_surveys);
  add("Passed to Ansible", passed_options(settings), "", for_surveys);
  add("Results and questions", inquiry_options(settings));
  add("Runners and batches", split_options(settings), "", for_surveys);
  add("Failures and deadlines", fault_options(settings));
  add("Stale, dead and booting hosts", fleet_options(settings));
  add("Waves", wave_options(settings));
  add("Unattended runs", unattended_options(settings));
  add("Output", output_options(settings));
  add("Reaching the runners", connection_options(settings), "", for_surveys);
  add("Runners from Slurm", slurm_options(settings), "", for_surveys);
  add("General", general_options(settings), "", for_all);
  add("The retry command", retry_options(settings), "retry");
  add("The show command", show_options(settings), "show");
  add("The facts command", facts_options(settings), "facts");
  add("The hosts command", hosts_options(settings), "hosts");
  add("The lint command", lint_options(settings), "lint", for_lint);
  add("The status command", status_options(settings), "status");
  add("The runs command", listing_options(settings), "runs");
  add("The history command", listing_options(settings), "history");
  add("The nodeset command", nodeset_options(settings), "nodeset");
  return table;
}

}  // namespace clushible::config
