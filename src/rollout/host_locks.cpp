#include "clushible/rollout/host_locks.hpp"

#include <algorithm>

#include "clushible/rollout/policy.hpp"

namespace clushible::rollout {
namespace {

locks::Holder holder_of(const events::RunStarted& run) {
  return {run.user, run.controller, run.summary, run.cluster, run.pid};
}

}  // namespace

bool HostLocks::take(const events::RunStarted& run, const std::vector<std::string>& hosts) {
  if (settings_.runner.check) return false;
  const locks::Options options{
      settings_.locks.on_locked,
      lock_wait_limit(settings_.locks.timeout, settings_.engine.run_timeout)};
  bool has_waited = false;
  locks_.reset();
  locks_ = std::make_unique<locks::Locks>(journal::state_directory(settings_.journal),
                                          holder_of(run), nodeset::NodeSet(hosts), options,
                                          [&](const std::string& text) {
                                            has_waited = true;
                                            timeline_.event({{}, events::Notice{false, text}});
                                          });
  return has_waited;
}

void HostLocks::add(const events::RunStarted& run, const std::vector<std::string>& hosts) {
  if (settings_.runner.check) return;
  added_.push_back(std::make_unique<locks::Locks>(journal::state_directory(settings_.journal),
                                                  holder_of(run), nodeset::NodeSet(hosts),
                                                  locks::Options{locks::OnLocked::fail}));
}

std::vector<locks::Conflict> HostLocks::skipped() const {
  return locks_ ? locks_->skipped() : std::vector<locks::Conflict>{};
}

bool HostLocks::has_all(const std::vector<std::string>& hosts) const {
  return settings_.runner.check || (locks_ && (nodeset::NodeSet(hosts) - locks_->taken()).empty());
}

void HostLocks::keep_only(const std::vector<std::string>& hosts) {
  if (locks_) locks_->release((locks_->taken() - nodeset::NodeSet(hosts)).members());
}

void HostLocks::allow_early_release(const messages::Survey& survey, const schedule::Plan& plan) {
  const bool is_needed_later = plan.has_passes && plan.reads_others();
  releases_early_ = locks_ && !survey.may_delegate && !is_needed_later;
}

void HostLocks::finish_host(events::HostId host) {
  const state::RunState& state = timeline_.state();
  if (!releases_early_ || !state.started()) return;
  if (can_unlock_early(state.hosts()[host].state, settings_.schedule.retries)) {
    finished_.push_back(state.name(host));
  }
}

void HostLocks::release_finished() {
  timeline_.recorder().flush();
  if (!finished_.empty()) locks_->release(std::exchange(finished_, {}));
}

}  // namespace clushible::rollout
