// What to tell the user about a command line that is valid, but may not do what it seems to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clushible/config/table.hpp"

namespace clushible::config {

// Whether a shared flag has any effect on `command`, by the table's `for_` traits.
bool applies_to(const std::string& command, const Option& option);

// Warnings about flags that have no effect on the command.
std::vector<std::string> flag_warnings(const CommandLine& line);

// A note about a flag that means something else to Ansible. There is none under --quiet.
std::optional<std::string> flag_note(const Settings& settings);

}  // namespace clushible::config
