// Compares two runs by their options and by the project's files, for --stale and `apply`.
#pragma once

#include <string>

#include "clushible/runner/options.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::rollout {

// Of the options that can change what the playbook does. How hosts are reached, what is shown and
// which tags are run do not count.
std::string options_digest(const runner::Options& options);

// The same for the state of hosts, which others may read. Passwords do not count, and it is slow
// to compute if there are other values that could be guessed from it.
std::string shared_options_digest(runner::Options options);

// Throws `base::Error`, naming the files, unless `listing` is the one that the check saw.
void require_same_project(const state::RunState& check, const events::ProjectListed& project);

}  // namespace clushible::rollout
