// Under cron with --transport git and --canary, a commit that has failed its canaries goes no
// further.
#pragma once

#include <optional>
#include <string>

#include "clushible/rollout/timeline.hpp"

namespace clushible::rollout {

struct Fallback {
  config::Settings settings;  // with the last good commit
  std::string why;            // if the commit is known to be bad; else it is new, and must be tried
};

// Nothing unless this is such a pass, and the fleet has another commit than the one that it names.
// Throws `base::Error` if that one is bad and no good one is known.
std::optional<Fallback> last_good_commit(const config::Settings& settings);

// At the end of a run: says so if it has made its commit a bad one.
void report_bad_commit(const config::Settings& settings, Timeline& timeline);

// A sentence if the commit that cron would run now is bad.
std::string bad_commit_of(const fleet::PlaybookKey& playbook,
                          const fleet::PlaybookRecords& records);

}  // namespace clushible::rollout
