#include "clushible/config/flag_warnings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "clushible/config/command_line.hpp"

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
    }
  }
  return warnings;
}

std::optional<std::string> flag_note(const Settings& settings) {
  const CommandLine& line = settings.line;
  if (settings.report.quiet || std::ranges::count(settings.runner.arguments, "--become") != 0 ||
      std::ranges::count(line.assignments, "-b", &Assignment::spelling) == 0) {
    return std::nullopt;
  }
  Settings scratch;
  // --dry-run applies to exactly the commands that run tasks.
  if (!applies_to(line.command, option_with(option_table(scratch), "--dry-run"))) {
    return std::nullopt;
  }
  return "-b is --collate here, as in clush; for privilege escalation, give --become";
}

}  // namespace clushible::config
