#include <fmt/format.h>

#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/describe.hpp"

namespace clushible::cli {
namespace {

constexpr std::string_view help_example =
    "Example:  clushible -w 'node[001-400]' --runners 'svc[1-4]' site.yml\n";

std::string command_list(bool all) {
  std::string page = all ? "\nCommands:\n" : "\nCommands:";
  for (const auto& command : commands()) {
    if (command.name.empty()) continue;
    if (all) {
      page += fmt::format("  {:<10}{}.\n", command.name, command.summary);
      continue;
    }
    const bool fits = page.size() - page.rfind('\n') + command.name.size() <= 80;
    page += fmt::format("{} {}", fits ? "" : "\n         ", command.name);
  }
  return all ? page : page + "\n";
}

}  // namespace

std::string help_page(const Command& command, bool all) {
  auto usage = fmt::format("{} {}", command.name, command.usage);
  // The short page fits one screen, and has none of the options that follow `--`.
  if (command.name.empty() && !all) usage = usage.substr(0, usage.find(" [-- "));
  auto page = fmt::format("Usage: clushible {}\n{}.\n\n", base::trim(usage), command.summary);
  if (command.name.empty()) {
    return page + config::describe_options(all) + command_list(all) + std::string(help_example);
  }
  const auto options = config::describe_options(all, command.name);
  if (all || options != config::describe_options(all)) page += options + "\n";
  return page + "For the options that all commands share, see 'clushible --help-all'.\n";
}

}  // namespace clushible::cli
