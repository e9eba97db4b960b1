// A run's locks, from when it takes them until it can no longer touch each host.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "clushible/locks/locks.hpp"
#include "clushible/messages/survey.hpp"
#include "clushible/rollout/timeline.hpp"
#include "clushible/schedule/planner.hpp"

namespace clushible::rollout {

class HostLocks {
 public:
  // Holds nothing yet. Both must outlive this.
  HostLocks(const config::Settings& settings, Timeline& timeline)
      : settings_(settings), timeline_(timeline) {}

  // In place of those that it has, as --on-locked says; a check takes none. Returns whether it had
  // to wait.
  bool take(const events::RunStarted& run, const std::vector<std::string>& hosts);
  // Besides those that it has, and without waiting. Throws if another run holds one.
  void add(const events::RunStarted& run, const std::vector<std::string>& hosts);
  // Those of other runs, under --on-locked skip.
  std::vector<locks::Conflict> skipped() const;
  int descriptor() const { return locks_ ? locks_->descriptor() : -1; }
  bool has_all(const std::vector<std::string>& hosts) const;
  void keep_only(const std::vector<std::string>& hosts);

  // Lets each host be unlocked as it finishes, unless a task may be delegated to another target,
  // or a later pass may read it. Otherwise all locks last to the end of the run.
  void allow_early_release(const messages::Survey& survey, const schedule::Plan& plan);
  // Ansible has finished with the host. It will be unlocked unless a retry or a second pass may
  // follow.
  void finish_host(events::HostId host);
  // Flushes the journal, so that the next run sees their results, and unlocks the finished hosts.
  void release_finished();

 private:
  const config::Settings& settings_;
  Timeline& timeline_;
  std::unique_ptr<locks::Locks> locks_;
  std::vector<std::unique_ptr<locks::Locks>> added_;
  std::vector<std::string> finished_;
  bool releases_early_ = false;
};

}  // namespace clushible::rollout
