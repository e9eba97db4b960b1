#include <fmt/format.h>

#include <algorithm>

#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/describe.hpp"

namespace clushible::cli {
namespace {

constexpr std::string_view help_example =
    "Example:  clushible -w 'node[001-400]' --runners 'svc[1-4]' site.yml\n";

constexpr std::string_view more_options =
    "--help-all has the rest: --extra-vars, --diff, --forks, --partition-only, ...\n";

// The short page has two columns, so that it fits one screen.
std::string command_list(bool all) {
  std::string page = all ? "\nCommands:" : "Commands:";
  std::size_t listed = 0;
  for (const auto& command : commands()) {
    if (command.name.empty()) continue;
    if (all) {
      page += fmt::format("\n  {:<10}{}.", command.name, command.summary);
    } else if (listed++ % 2 == 0) {
      page += fmt::format("\n  {:<9}{}", command.name, command.brief);
    } else {
      page.resize(std::max(page.size(), page.rfind('\n') + 40), ' ');
      page += fmt::format("  {:<9}{}", command.name, command.brief);
    }
  }
  return page + "\n";
}

}  // namespace

std::string help_page(const Command& command, bool all) {
  auto usage = fmt::format("{} {}", command.name, command.usage);
  // The short page fits one screen, and has none of the options that follow `--`.
  if (command.name.empty() && !all) usage = usage.substr(0, usage.find(" [-- "));
  auto page = fmt::format("Usage: clushible {}\n{}.\n", base::trim(usage), command.summary);
  if (command.name.empty()) {
    return fmt::format("{}{}{}{}{}{}", page, all ? "\n" : "", config::describe_options(all),
                       all ? "" : more_options, command_list(all), help_example);
  }
  page += "\n";
  const auto options = config::describe_options(all, command.name);
  if (all || options != config::describe_options(all)) page += options + "\n";
  return page + "For the options that all commands share, see 'clushible --help-all'.\n";
}

}  // namespace clushible::cli
