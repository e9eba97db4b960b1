// The variables that Ansible gets on the runners. Their values can be secrets.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "clushible/runner/options.hpp"

namespace clushible::runner {

using Environment = std::map<std::string, std::string>;

// This process's ANSIBLE_*, and then those of --env. Throws `base::Error` if one has no value.
Environment environment_of(const Options& options);

// NAME=DIGEST for each that can change what a playbook does.
std::vector<std::string> fingerprints(const Environment& environment, const std::string& salt);

// This process's variables, less those that describe its machine or its login.
Environment portable_environment();

}  // namespace clushible::runner
