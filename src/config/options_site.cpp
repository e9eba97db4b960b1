// Output, connections to the runners, and where things are kept.
#include "sections.hpp"

namespace clushible::config {

// clang-format off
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

Options slurm_options(Settings& s) {
  auto& slurm = s.slurm;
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

Options general_options(Settings& s) {
  return {
    {"", "-c --config FILE", path(s.config_file), "The config file.", common},
    {"clushible.cluster", "--cluster NAME", text(s.cluster),
     "Let the table [cluster.NAME] override the other settings."},
    {"clushible.state_dir", "--state-dir DIR", path(s.journal.state_dir),
     "Where journals, history and locks are kept. The default is /var/lib/clushible if it is "
     "writable, or else the user's XDG state directory."},
    {"", "--by USER", text(s.journal.by),
     "Whose runs are meant, instead of your own. 'cron' is all unattended ones.", once},
    {"history.group", "--journal-group GROUP", text(s.journal.group),
     "Let this group read new journals.", once | for_run},
    {"history.keep_days", "--keep-days N", number(s.journal.keep_days),
     "Prune runs that are older than this. 0 is no limit.", once | for_run},
    {"history.keep_runs", "--keep-runs N", number(s.journal.keep_runs),
     "Prune all but this many runs. 0 is no limit.", once | for_run},
    {"history.keep_megabytes", "--keep-megabytes N", number(s.journal.keep_megabytes),
     "Prune the oldest runs until the journals fit in this. 0 is no limit.", once | for_run},
    {"", "--dump-config-template", flag(s.dump_template), "Print a config file to start from."},
    {"", "-V --version", flag(s.version), "Print the version."},
    {"", "-h --help", flag(s.help), "Print the common options."},
    {"", "--help-all", flag(s.help_all), "Print all options."},
  };
}
// clang-format on

}  // namespace clushible::config
