#include "host_completion.hpp"

#include <algorithm>

#include "clushible/base/overloaded.hpp"

namespace clushible::engine {

HostCompletion::HostCompletion(RunnerPool& pool, HostProber& prober, Client& client,
                               const std::vector<std::string>& targets, bool records_boots)
    : pool_(pool), prober_(prober), client_(client), records_boots_(records_boots) {
  add(targets);
}

void HostCompletion::add(const std::vector<std::string>& hosts) {
  targets_.insert(targets_.end(), hosts.begin(), hosts.end());
  runner_of_host_.resize(targets_.size());
  host_connected_.resize(targets_.size());
}

void HostCompletion::take(events::AttemptId attempt, const std::vector<events::HostId>& hosts) {
  for (const events::HostId host : hosts) runner_of_host_[host] = runner_of_attempt_.at(attempt);
}

void HostCompletion::end(const events::HostEnded& ended) {
  // Without Ansible's counters the host's batch was cut off, and may still be running it.
  if (!ended.counted) return;
  const events::HostId host = ended.host;
  const auto done = [this, host] { client_.host_done(host); };
  if (!records_boots_ || !wants_boot_id(ended.state, host_connected_[host])) return done();
  prober_.probe_ended(
      runner_of_host_[host], targets_[host],
      [this, host, done](const std::string&, messages::HostProbe probe) {
        if (!probe.boot.empty()) {
          client_.event({pool_.now(), events::BootSeen{host, std::move(probe.boot)}});
        }
        done();
      });
}

void HostCompletion::handle(const events::Event& event) {
  const auto on_attempt = [&](const events::AttemptStarted& what) {
    const auto& members = pool_.members();
    const auto runner =
        std::ranges::find(members, what.runner, &PooledRunner::name) - members.begin();
    runner_of_attempt_.push_back(static_cast<RunnerId>(runner));
    take(what.attempt, what.hosts);
  };
  const auto on_result = [&](const events::TaskFinished& what) {
    if (what.outcome != events::Outcome::skipped && task_connects_.at(what.task)) {
      host_connected_[what.host] = true;
    }
  };
  std::visit(
      base::Overloaded{
          on_attempt, on_result,
          [&](const events::HostsAdopted& what) { take(what.attempt, what.hosts); },
          [&](const events::HostsAdded& what) { add(what.names); },
          [&](const events::TaskSeen& what) { task_connects_.push_back(logs_in(what.action)); },
          [&](const events::HostEnded& what) { end(what); }, [](const auto&) {}},
      event.what);
}

}  // namespace clushible::engine
