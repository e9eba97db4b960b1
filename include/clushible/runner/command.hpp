// The command line of ansible-playbook.
#pragma once

#include <string>
#include <vector>

#include "clushible/runner/options.hpp"

namespace clushible::runner {

// As a run is known in reports and in the history: several are joined by blanks.
std::string playbook_name(const Options& options);

// Without the limit, and without the vault's password file, which only the runner can look for.
std::vector<std::string> playbook_arguments(const Options& options);

// A shell command that does what one batch does.
std::string equivalent_command(const Options& options, const std::vector<std::string>& hosts,
                               unsigned forks);

}  // namespace clushible::runner
