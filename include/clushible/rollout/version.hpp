// Whether two runs would do the same to a host: by their options, and by the project's files.
#pragma once

#include <string>

#include "clushible/model/run_state.hpp"
#include "clushible/runner/options.hpp"

namespace clushible::rollout {

// Of the options that can change what the playbook does. How hosts are reached, what is shown and
// which tags are run do not count.
std::string options_digest(const runner::Options& options);

// Throws `base::Error`, naming the files, unless `listing` is the one that the check saw.
void require_same_project(const model::RunState& check, const std::string& listing);

}  // namespace clushible::rollout
