// The options that only one command has.
#include "sections.hpp"

namespace clushible::config {

// clang-format off
Options retry_options(Settings& s) {
  return {{"", "--state STATE", list(s.view.states),
           "Retry only the hosts in this state, such as failed or unreachable. Repeatable."}};
}

Options show_options(Settings& s) {
  return {
    {"", "-w --host NODES", node_sets(s.view.hosts), "Show only these hosts. For one, also list its tasks."},
    {"", "--state STATE", list(s.view.states),
     "Show only hosts in this state, or 'unfinished' for all that retry would run again. Repeatable."},
    {"", "--task TEXT", text(s.view.task),
     "Show only tasks with this in their name, and the hosts on which they changed, failed or printed."},
    {"", "--full", flag(s.view.full), "Also print the whole results that the run kept."},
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

Options hold_options(Settings& s) {
  return {
    {"", "--reason TEXT", text(s.hold.reason), "Why the hosts are held."},
    {"", "--for DURATION", seconds(s.hold.span, base::Millis(1000)),
     "End the hold after this long, such as 2h or 7d. Otherwise it lasts until its release."},
  };
}

Options facts_options(Settings& s) {
  return {{"", "--json", flag(s.view.json), "Print the values as JSON."}};
}

Options listing_options(Settings& s) {
  return {{"", "-n --last N", number(s.view.last),
           "List this many runs. The default is 20 on a terminal, and otherwise all."}};
}

Options lint_options(Settings& s) {
  return {{"", "--json", flag(s.view.json), "Print the mode and every hazard as JSON."}};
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
     "Print the group sources, the default first."},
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
// clang-format on

}  // namespace clushible::config
