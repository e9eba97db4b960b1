#include "clushible/rollout/host_locks.hpp"

#include <algorithm>

namespace clushible::rollout {

bool HostLocks::take(const model::RunStarted& run, const std::vector<std::string>& hosts) {
  if (settings_.runner.check) return false;
  guard::Options options = settings_.guard;
  if (const base::Millis limit = settings_.engine.run_timeout; limit.count() > 0) {
    options.lock_timeout =
        options.lock_timeout.count() > 0 ? std::min(options.lock_timeout, limit) : limit;
  }
  bool has_waited = false;
  locks_ = std::make_unique<guard::Locks>(
      journal::state_directory(settings_.journal),
      guard::Holder{run.user, run.controller, run.summary, run.cluster, run.pid},
      nodeset::NodeSet(hosts), options, [&](const std::string& text) {
        has_waited = true;
        observer_.event({{}, model::Notice{false, text}});
      });
  return has_waited;
}

std::vector<guard::Conflict> HostLocks::skipped() const {
  return locks_ ? locks_->skipped() : std::vector<guard::Conflict>{};
}

void HostLocks::keep_only(const std::vector<std::string>& hosts) {
  if (locks_) locks_->release((locks_->taken() - nodeset::NodeSet(hosts)).members());
}

void HostLocks::allow_early_release(const model::Survey& survey) {
  releases_early_ = locks_ && !survey.may_delegate;
}

void HostLocks::finish_host(model::HostId host) {
  using model::HostState;
  const model::RunState& state = observer_.state();
  if (!releases_early_ || !state.started()) return;
  // A host that timed out may still be running its task, and one that drifted is `not_run` so far.
  const HostState ending = state.hosts()[host].state;
  if (succeeded(ending) || ending == HostState::failed ||
      (ending == HostState::unreachable && settings_.schedule.retries == 0)) {
    finished_.push_back(state.name(host));
  }
}

void HostLocks::release_finished() {
  observer_.flush();
  if (!finished_.empty()) locks_->release(std::exchange(finished_, {}));
}

}  // namespace clushible::rollout
