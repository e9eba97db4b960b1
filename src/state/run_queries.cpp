// The queries on a run's state. run_state.cpp applies the events.
#include <algorithm>
#include <map>

#include "clushible/nodeset/nodeset.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::state {
namespace {

std::vector<std::pair<TaskId, std::vector<HostId>>> hosts_by_task(
    const std::vector<Host>& hosts, std::vector<TaskId> Host::*tasks) {
  std::map<TaskId, std::vector<HostId>> found;
  for (HostId id = 0; id < hosts.size(); ++id) {
    for (const auto task : hosts[id].*tasks) {
      if (auto& ids = found[task]; ids.empty() || ids.back() != id) ids.push_back(id);
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace

events::StateCounts RunState::counts() const {
  events::StateCounts counts{};
  for (const auto& host : hosts_) ++counts[index(host.state)];
  return counts;
}

std::vector<HostId> RunState::hosts_in(events::HostState state) const {
  std::vector<HostId> found;
  for (HostId id = 0; id < hosts_.size(); ++id) {
    if (hosts_[id].state == state) found.push_back(id);
  }
  return found;
}

std::vector<HostId> RunState::unfinished() const {
  std::vector<HostId> found;
  for (HostId id = 0; id < hosts_.size(); ++id) {
    if (!succeeded(hosts_[id].state) || is_still_owed(hosts_[id])) found.push_back(id);
  }
  return found;
}

bool RunState::is_still_owed(const Host& host) const {
  return !run_.check && succeeded(host.state) && !host.inherited.empty();
}

std::vector<HostId> RunState::stopped_part_way() const {
  // The first pass of --converge only checks.
  const bool checks_first = std::ranges::count(run_.replay, "--converge") > 0;
  std::vector<HostId> found;
  for (HostId id = 0; id < hosts_.size() && !run_.check; ++id) {
    const Host& host = hosts_[id];
    const bool is_stopped = host.state == events::HostState::not_run ||
                            host.state == events::HostState::lost ||
                            host.state == events::HostState::timed_out;
    if (is_stopped && host.started && (host.ended || ended_) &&
        (!checks_first || host.attempts > 1)) {
      found.push_back(id);
    }
  }
  return found;
}

std::vector<std::pair<TaskId, std::vector<HostId>>> RunState::owed_handlers() const {
  return hosts_by_task(hosts_, &Host::owed);
}

std::vector<std::pair<TaskId, std::vector<HostId>>> RunState::unanswered_tasks() const {
  return hosts_by_task(hosts_, &Host::unanswered);
}

std::vector<std::string> RunState::names(const std::vector<HostId>& hosts) const {
  std::vector<std::string> found;
  found.reserve(hosts.size());
  for (const auto id : hosts) found.push_back(name(id));
  return found;
}

std::string RunState::folded(const std::vector<HostId>& hosts) const {
  return nodeset::fold(names(hosts));
}

std::string_view RunState::runner_of(const Host& host) const {
  return host.attempt ? attempts_[*host.attempt].runner : std::string_view();
}

std::optional<TaskId> RunState::stopped_at(const Host& host) const {
  if (succeeded(host.state)) return std::nullopt;
  return host.failure ? findings_.all()[*host.failure].task : host.task;
}

std::uint32_t RunState::results_per_host() const {
  std::uint64_t results = 0;
  std::uint64_t finished = 0;
  for (const auto& host : hosts_) {
    if (!host.started || !succeeded(host.state)) continue;
    results += host.results;
    ++finished;
  }
  return finished == 0 ? 0 : static_cast<std::uint32_t>(results / finished);
}

int RunState::exit_status() const {
  if (signal_ != 0) return 128 + signal_;
  const auto in = [all = counts()](events::HostState state) { return all[index(state)]; };
  if (in(events::HostState::failed) > 0) return 2;
  if (in(events::HostState::timed_out) + in(events::HostState::lost) +
          in(events::HostState::not_run) >
      0)
    return 3;
  if (command_failed_ || (in(events::HostState::locked) > 0 && !run_.skip_locked)) return 3;
  if (std::ranges::any_of(hosts_, [&](const Host& host) { return is_still_owed(host); })) return 3;
  if (in(events::HostState::unreachable) > run_.tolerated_unreachable) return 4;
  return in(events::HostState::changed) > 0 && run_.fail_on_change ? 5 : 0;
}

}  // namespace clushible::state
