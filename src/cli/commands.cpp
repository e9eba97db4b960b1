#include "clushible/cli/commands.hpp"

namespace clushible::cli {

std::vector<Command> commands() {
  // clang-format off
  return {
    {"", "-w NODES [OPTION...] [PLAYBOOK...|-m MODULE] [-- ANSIBLE-OPTION...]", Operands::playbook,
     "Run an Ansible playbook on many hosts, split over runners, with one report", "", run_playbook},
    {"retry", "[RUN] [--state STATE] [OPTION...]", Operands::one,
     "Run again the hosts that an earlier run left unfinished",
     "Rerun the unfinished hosts", retry_run},
    {"apply", "[CHECK-RUN] [OPTION...]", Operands::one,
     "Apply what a check run showed, unless the project has changed since",
     "Apply what a check showed", apply_check},
    {"impact", "[BASE..]REF -w NODES [--report FILE.md] [OPTION...] [PLAYBOOK]", Operands::many,
     "Show what a commit would change, and on which hosts",
     "What a commit would change", show_impact},
    {"hold", "NODES --reason TEXT [--for DURATION]", Operands::many,
     "Keep all runs off some hosts, as while they are repaired",
     "Keep runs off some hosts", hold_hosts},
    {"release", "NODES", Operands::many, "Let runs work on held hosts again",
     "End a hold", release_hosts},
    {"facts", "-w NODES [--json] [OPTION...] NAME...", Operands::many,
     "Print each distinct value of some facts under its node set",
     "Facts, grouped by value", print_facts},
    {"hosts", "[-w NODES] [--state STATE] [--drifted] [--stale DURATION] [--nodeset|--json]",
     Operands::none, "Show each host's state after all runs so far",
     "The state of each host", list_hosts},
    {"lint", "[-w NODES] [--json] [PLAYBOOK...]", Operands::playbook,
     "List where hosts observe each other, and how a run would be split",
     "How a playbook would be split", lint_playbook},
    {"show", "[RUN] [--host NODES] [--state STATE] [--task TEXT] [--full|--nodeset]", Operands::one,
     "Print the report of an earlier run; by default your latest",
     "The report of an earlier run", show_run},
    {"status", "[RUN]", Operands::one, "Show the progress of runs in progress",
     "The runs in progress", show_status},
    {"runs", "[--last N]", Operands::none, "List the recorded runs, the newest first",
     "The recorded runs", list_runs},
    {"history", "HOST [--last N]", Operands::one, "List how one host fared in each run",
     "One host, run by run", host_history},
    {"compare", "[[OLD] NEW]", Operands::many,
     "Show what broke, was fixed or changed again between two runs",
     "How two runs differ", compare_runs},
    {"nodeset", "-f|-e|-c|-r|-l|-L [OPTION...] [NODES [-x|-i|-X NODES]...]", Operands::many,
     "Fold, expand or count node sets, or those on standard input",
     "Fold or expand node sets", print_nodeset},
    {"init", "[FILE|-]", Operands::one,
     "Write clushible.toml, or FILE, from the project and groups found",
     "Write a first config", init_config, false},
    {"doctor", "[-w NODES] [PLAYBOOK]", Operands::playbook,
     "Check the config, groups, runners, project and a few targets",
     "Check the whole set-up", run_doctor},
    {"config", "", Operands::none, "Print each effective setting and its origin",
     "The effective settings", print_config},
  };
  // clang-format on
}

}  // namespace clushible::cli
