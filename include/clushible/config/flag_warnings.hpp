// What to tell the user about a command line that is valid, but may not do what it seems to.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "clushible/config/table.hpp"

namespace clushible::config {

// Whether a shared flag has any effect on `command`, by the table's `for_` traits.
bool applies_to(const std::string& command, const Option& option);

// Warnings about flags that have no effect on the command, or mean something else to it.
std::vector<std::string> flag_warnings(const CommandLine& line);

// Notes about flags that mean something else to Ansible. There are none under --quiet.
std::vector<std::string> flag_notes(const Settings& settings);

// Whether `value` is states of a host between commas, as --state takes them.
bool names_states(std::string_view value);

}  // namespace clushible::config
