// Under cron with --transport git and --canary, a commit that has failed its canaries goes no
// further.
#pragma once

#include <string>

#include "clushible/rollout/observer.hpp"

namespace clushible::rollout {

struct Fallback {
  config::Settings settings;  // with the last good commit in place of a bad one
  std::string why;            // empty if they are as they were
};

// Throws `base::Error` if the commit is bad and no good one is known.
Fallback avoid_bad_commit(const config::Settings& settings);

// At the end of a run: says so if it has made its commit a bad one.
void report_bad_commit(const config::Settings& settings, Observer& observer);

// A sentence if the commit that cron would run now is bad.
std::string bad_commit_of(const fleet::PlaybookKey& playbook,
                          const fleet::PlaybookRecords& records);

}  // namespace clushible::rollout
