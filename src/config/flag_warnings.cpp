#include "clushible/config/flag_warnings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "clushible/base/text.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/events/names.hpp"

namespace clushible::config {
namespace {

const Option& option_with(const std::vector<Option>& table, std::string_view long_flag) {
  return *std::ranges::find(table, long_flag, &Option::long_flag);
}

// `facts` only reads, with a module of its own, and leaves no journal.
bool changes_hosts(const Option& option) {
  const std::set<std::string_view> flags{"--playbook",       "--tags",         "--skip-tags",
                                         "--check",          "--diff",         "--start-at-task",
                                         "--force-handlers", "--stale",        "--canary",
                                         "--max-failures",   "--journal-group"};
  const bool is_log = option.key().find("logging") != std::string_view::npos;
  return flags.contains(option.long_flag()) || option.heading == "Waves and draining" ||
         (option.heading == "Unattended runs" && !is_log) ||
         (option.heading == "Results and questions" && option.long_flag() != "--raw");
}

bool is_listing(const Option& option) {
  return option.heading == "Results and questions" && option.is(ansible);
}

// The flag on the command line beside which `option` does nothing; empty if there is none.
std::string overriding_flag(const Option& option, const std::vector<Option>& table,
                            const CommandLine& line) {
  const std::set<std::string_view> for_playbooks{"--tags", "--skip-tags", "--force-handlers"};
  for (const Assignment& given : line.assignments) {
    if (given.option == unknown_option) continue;
    const Option& other = table[given.option];
    const bool only_runs = !is_listing(option) && !applies_to("lint", option);
    if ((is_listing(other) && only_runs) ||
        (other.long_flag() == "--module-name" && for_playbooks.contains(option.long_flag()))) {
      return std::string(given.spelling);
    }
  }
  return {};
}

}  // namespace

bool applies_to(const std::string& command, const Option& option) {
  if (!option.command.empty()) return true;
  const bool general = (option.traits & for_all) == for_all;
  if (command == "config") return general || !option.keys.empty();
  if (command == "init") {
    // It writes what `minimal_config` keeps.
    const bool kept = !option.keys.empty() && !option.is(once) && !option.is(secret);
    return (general || kept) && option.key() != "clushible.cluster";
  }
  // They read the inventory to check names, and leave an audit line.
  const std::set<std::string_view> for_holds{"--inventory", "--project-dir", "--syslog-socket",
                                             "--log-file"};
  if ((command == "hold" || command == "release") && for_holds.contains(option.long_flag()))
    return true;
  if (command == "facts" && changes_hosts(option)) return false;
  const std::map<std::string_view, Trait> audiences{
      {"lint", for_lint},        {"doctor", for_doctor},   {"show", for_show},
      {"status", for_listings},  {"runs", for_listings},   {"history", for_listings},
      {"compare", for_listings}, {"nodeset", for_nodeset}, {"hosts", for_hosts},
      {"hold", for_hosts},       {"release", for_hosts}};
  const auto found = audiences.find(command);
  return (option.traits & (found == audiences.end() ? for_run : found->second)) != 0;
}

bool names_states(std::string_view value) {
  return std::ranges::all_of(base::split(value, ','), [](std::string_view word) {
    return word == "all" || word == "unfinished" ||
           std::ranges::any_of(events::all_states,
                               [&](auto state) { return events::name(state) == word; });
  });
}

std::vector<std::string> flag_warnings(const CommandLine& line) {
  Settings scratch;
  const auto table = option_table(scratch);
  std::vector<std::string> warnings;
  std::set<std::size_t> seen;
  for (const auto& [index, value, spelling] : line.assignments) {
    if (!seen.insert(index).second) continue;
    // A flag after `--` that the table does not know goes where Ansible's others go.
    const bool known = index != unknown_option;
    const Option& option = known ? table[index] : option_with(table, "--flush-cache");
    const auto name = known ? option.long_flag() : value.substr(0, value.find('='));
    if (!applies_to(line.command, option)) {
      const auto typed = known && spelling != name ? fmt::format("{} ({})", spelling, name) : name;
      warnings.push_back(fmt::format("{} has no effect on 'clushible {}'", typed, line.command));
    } else if (const auto other = overriding_flag(option, table, line); !other.empty()) {
      warnings.push_back(fmt::format("{} has no effect with {}", name, other));
    } else if (name == "--state-dir" && spelling != name && names_states(value)) {
      warnings.push_back(fmt::format(
          "{0} is short for --state-dir here, so '{1}' is taken as a directory; to choose hosts, "
          "write 'retry --state {1}', 'show --state {1}' or '-w @last:{1}'",
          spelling, value));
    }
  }
  return warnings;
}

std::vector<std::string> flag_notes(const Settings& settings) {
  if (settings.report.quiet) return {};
  Settings scratch;
  const auto table = option_table(scratch);
  const CommandLine& line = settings.line;
  const auto typed = [&](std::string_view long_flag, std::string_view spelling = {}) {
    return std::ranges::any_of(line.assignments, [&](const Assignment& given) {
      return given.option != unknown_option && table[given.option].long_flag() == long_flag &&
             (spelling.empty() || given.spelling == spelling);
    });
  };
  std::vector<std::string> notes;
  // --dry-run applies to exactly the commands that run tasks.
  if (!applies_to(line.command, option_with(table, "--dry-run"))) return notes;
  if (typed("--collate", "-b") && std::ranges::count(settings.runner.arguments, "--become") == 0) {
    notes.emplace_back(
        "-b is --collate here, as in clush; for privilege escalation, give --become");
  }
  if (typed("--all") && (typed("--targets") || typed("--hostfile"))) {
    notes.emplace_back(
        "-a is --all here, as in clush: the run takes all hosts, not only those that you named");
  }
  return notes;
}

}  // namespace clushible::config
