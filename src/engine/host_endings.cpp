#include "host_endings.hpp"

#include <algorithm>
#include <array>

#include "clushible/base/overloaded.hpp"
#include "clushible/model/names.hpp"

namespace clushible::engine {
namespace {

// A playbook of only these never logs in to a host, and then neither does the probe.
constexpr auto actions_without_login = std::to_array<std::string_view>(
    {"add_host", "assert", "debug", "fail", "group_by", "include", "include_role", "include_tasks",
     "include_vars", "meta", "pause", "set_fact", "set_stats", "validate_argument_spec"});

bool logs_in(std::string_view action) {
  return std::ranges::count(actions_without_login, action.substr(action.rfind('.') + 1)) == 0;
}

}  // namespace

HostEndings::HostEndings(Roster& roster, HostProber& prober, const Watcher& watcher,
                         std::vector<std::string> targets, bool records_boots)
    : roster_(roster),
      prober_(prober),
      watcher_(watcher),
      targets_(std::move(targets)),
      records_boots_(records_boots),
      runner_of_host_(targets_.size()),
      host_connected_(targets_.size()) {}

void HostEndings::take(model::AttemptId attempt, const std::vector<model::HostId>& hosts) {
  for (const model::HostId host : hosts) runner_of_host_[host] = runner_of_attempt_.at(attempt);
}

void HostEndings::end(const model::HostEnded& ended) {
  // Without Ansible's own count its batch was cut off, and may still be at work.
  if (!ended.counted) return;
  const model::HostId host = ended.host;
  const auto done = [this, host] {
    if (watcher_.host_done) watcher_.host_done(host);
  };
  const bool has_answered = succeeded(ended.state) || ended.state == model::HostState::failed;
  if (!records_boots_ || !has_answered || !host_connected_[host]) return done();
  prober_.probe_ended(
      runner_of_host_[host], targets_[host],
      [this, host, done](const std::string&, model::HostProbe probe) {
        if (!probe.boot.empty()) {
          watcher_.event({roster_.now(), model::BootSeen{host, std::move(probe.boot)}});
        }
        done();
      });
}

void HostEndings::hear(const model::Event& event) {
  const auto on_attempt = [&](const model::AttemptStarted& what) {
    const auto& members = roster_.members();
    const auto runner = std::ranges::find(members, what.runner, &Member::name) - members.begin();
    runner_of_attempt_.push_back(static_cast<RunnerId>(runner));
    take(what.attempt, what.hosts);
  };
  const auto on_result = [&](const model::TaskFinished& what) {
    if (what.outcome != model::Outcome::skipped && task_connects_.at(what.task)) {
      host_connected_[what.host] = true;
    }
  };
  std::visit(
      base::Overloaded{
          on_attempt, on_result,
          [&](const model::HostsAdopted& what) { take(what.attempt, what.hosts); },
          [&](const model::TaskSeen& what) { task_connects_.push_back(logs_in(what.action)); },
          [&](const model::HostEnded& what) { end(what); }, [](const auto&) {}},
      event.what);
}

}  // namespace clushible::engine
