// A run's locks, from when it takes them until it can no longer touch each host.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "clushible/guard/locks.hpp"
#include "clushible/model/survey.hpp"
#include "clushible/rollout/observer.hpp"

namespace clushible::rollout {

class HostLocks {
 public:
  // Holds nothing yet. Both must outlive this.
  HostLocks(const config::Settings& settings, Observer& observer)
      : settings_(settings), observer_(observer) {}

  // As --on-locked says; a check takes none. Returns whether it had to wait.
  bool take(const model::RunStarted& run, const std::vector<std::string>& hosts);
  // Those of other runs, under --on-locked skip.
  std::vector<guard::Conflict> skipped() const;
  void keep_only(const std::vector<std::string>& hosts);

  // Unless this is called, and no task can reach one target on behalf of another, all locks last
  // to the end.
  void allow_early_release(const model::Survey& survey);
  // Ansible has finished with the host. It is let go unless a retry or a second pass may follow.
  void finish_host(model::HostId host);
  // Lets go of the finished hosts, once their results are in the journal for the next run to see.
  void release_finished();

 private:
  const config::Settings& settings_;
  Observer& observer_;
  std::unique_ptr<guard::Locks> locks_;
  std::vector<std::string> finished_;
  bool releases_early_ = false;
};

}  // namespace clushible::rollout
