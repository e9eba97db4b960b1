#include "clushible/state/run_state.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "clushible/events/owed.hpp"
#include "clushible/folding/task_names.hpp"

namespace clushible::state {
namespace {

constexpr std::size_t max_notices = 1000;

// Keeps sums of times from a damaged journal far from overflow.
constexpr base::Millis latest_time = std::chrono::days{365};

// As Ansible's recap counts.
void count(events::Counters& counters, events::Outcome outcome) {
  counters.ok += outcome == events::Outcome::ok || outcome == events::Outcome::changed ||
                 outcome == events::Outcome::ignored;
  counters.changed += outcome == events::Outcome::changed;
  counters.skipped += outcome == events::Outcome::skipped;
  counters.failed += outcome == events::Outcome::failed;
  counters.rescued += outcome == events::Outcome::rescued;
  counters.ignored += outcome == events::Outcome::ignored;
  counters.unreachable += outcome == events::Outcome::unreachable;
}

void add_time(Task& task, HostId host, base::Millis took) {
  if (task.timed++ == 0 || took > task.longest) {
    task.longest = took;
    task.slowest = host;
  }
  task.total += took;
}

// Returns the pattern of this result's name.
std::string add_name(Task& task, const std::string& name, std::string_view host) {
  if (name.empty()) return {};
  auto pattern = folding::name_pattern(name, task.name, host);
  const bool is_first = task.pattern.empty();
  task.pattern = is_first ? pattern : folding::common_pattern(task.pattern, pattern);
  if (is_first) {
    task.shown_name = name;
  } else if (task.shown_name != name) {
    task.shown_name = folding::spell_pattern(task.pattern);
  }
  return pattern;
}

}  // namespace

void RunState::apply(const events::Event& event) {
  elapsed_ = std::clamp(event.at, elapsed_, latest_time);
  std::visit([this](const auto& what) { on(what); }, event.what);
}

bool RunState::knows(HostId host, TaskId task) const {
  return host < hosts_.size() && task < tasks_.size();
}

bool RunState::in_focus(TaskId task) const {
  return task < tasks_.size() && (focus_.empty() || (task < focus_.size() && focus_[task]));
}

Runner& RunState::runner_named(const std::string& name) {
  const auto found = std::ranges::find(runners_, name, &Runner::runner);
  return found != runners_.end() ? *found : runners_.emplace_back(Runner{{name}});
}

void RunState::mark_started(Host& host) const {
  if (!host.started) host.began = elapsed_;
  host.started = true;
  host.heard = elapsed_;
  if (!host.ended) host.state = events::HostState::lost;
}

void RunState::on(const events::RunStarted& event) {
  if (started_) return;
  started_ = true;
  run_ = event;
  hosts_.resize(run_.targets.size());
  findings_ = folding::Findings(run_);
}

void RunState::on(const events::HostsAdded& event) {
  run_.targets.insert(run_.targets.end(), event.names.begin(), event.names.end());
  hosts_.resize(run_.targets.size());
  findings_.set_hosts(run_);
}

void RunState::on(const events::Notice& event) {
  const bool known =
      std::ranges::find(notices_, event.text, &events::Notice::text) != notices_.end();
  if (!known && notices_.size() < max_notices) notices_.push_back(event);
}

void RunState::on(const events::RunnerJoined& event) {
  auto& runner = runner_named(event.runner);
  runner = {event, false, runner.reason};
}

void RunState::on(const events::RunnerLost& event) {
  auto& runner = runner_named(event.runner);
  runner.lost = true;
  runner.reason = event.reason;
}

void RunState::on(const events::AttemptStarted& event) {
  if (event.attempt != attempts_.size()) return;
  runner_named(event.runner);
  attempts_.push_back({.runner = event.runner, .began = elapsed_});
  on(events::HostsAdopted{event.attempt, event.hosts});
}

void RunState::on(const events::HostsAdopted& event) {
  if (event.attempt >= attempts_.size()) return;
  // A host that was moved before it started does not count as part of its previous attempt.
  std::map<AttemptId, std::set<HostId>> moved;
  std::vector<HostId> taken;
  for (const auto id : event.hosts) {
    if (id >= hosts_.size()) continue;
    auto& host = hosts_[id];
    const bool waited = host.attempt && !host.started && !host.ended;
    if (waited) moved[*host.attempt].insert(id);
    host = {.attempt = event.attempt,
            .attempts = host.attempts + (waited ? 0 : 1),
            .earlier_changes = host.earlier_changes + host.counters.changed,
            .owed = host.owed,
            .inherited = host.owed,
            .unanswered = std::move(host.unanswered),
            .handled = std::move(host.handled),
            .heard = host.heard,
            .boot = std::move(host.boot)};
    findings_.forget(id);
    taken.push_back(id);
  }
  for (const auto& from : moved) {
    std::erase_if(attempts_[from.first].hosts, [&](HostId id) { return from.second.contains(id); });
  }
  std::ranges::copy(taken, std::back_inserter(attempts_[event.attempt].hosts));
}

void RunState::on(const events::AttemptEnded& event) {
  if (event.attempt >= attempts_.size()) return;
  attempts_[event.attempt].ended = elapsed_;
  attempts_[event.attempt].fault = event.fault;
}

void RunState::on(const events::TaskSeen& event) {
  if (event.task == tasks_.size()) tasks_.push_back({event});
}

void RunState::on(const events::TaskStarted& event) {
  if (!knows(event.host, event.task)) return;
  auto& host = hosts_[event.host];
  mark_started(host);
  if (tasks_[event.task].notifies && host.task != event.task) host.unanswered.push_back(event.task);
  host.task = event.task;
  host.since = elapsed_;
}

void RunState::on(const events::TaskFinished& event) {
  if (!knows(event.host, event.task)) return;
  auto& host = hosts_[event.host];
  auto& task = tasks_[event.task];
  mark_started(host);
  if (host.task == event.task) {
    const auto took = elapsed_ - host.since;
    host.busy += took;
    if (event.outcome != events::Outcome::skipped) add_time(task, event.host, took);
    if (task.notifies && event.outcome != events::Outcome::timed_out) host.unanswered.pop_back();
  }
  ++task.outcomes[index(event.outcome)];
  ++host.results;
  host.task.reset();
  host.since = elapsed_;
  if (!host.ended) count(host.counters, event.outcome);
  if (event.outcome != events::Outcome::unreachable &&
      event.outcome != events::Outcome::timed_out) {
    const auto is_this = [&](TaskId id) { return is_same_task(tasks_[id], task); };
    std::erase(host.owed, event.task);
    for (const TaskId id : host.inherited) {
      if (is_this(id)) std::erase(host.owed, id);
    }
    std::erase_if(host.inherited, is_this);
    if (task.handler && std::ranges::count(host.handled, event.task) == 0) {
      host.handled.push_back(event.task);
    }
  }
  // The change notifies the handler, so an earlier try that was cut off no longer matters.
  if (event.outcome == events::Outcome::changed) std::erase(host.unanswered, event.task);
  const auto pattern = add_name(task, event.detail.shown_name, name(event.host));
  if (!in_focus(event.task)) return;
  const auto finding = findings_.add(event, name(event.host), pattern);
  if (fatal(event.outcome) && !host.failure) host.failure = finding;
}

void RunState::on(const events::HandlerNotified& event) {
  if (!knows(event.host, event.handler)) return;
  auto& host = hosts_[event.host];
  for (const TaskId id : host.started ? host.inherited : std::vector<TaskId>{}) {
    if (is_same_task(tasks_[id], tasks_[event.handler])) std::erase(host.owed, id);
  }
  if (std::ranges::count(host.owed, event.handler) == 0) {
    host.owed.push_back(event.handler);
    if (!host.started) host.inherited.push_back(event.handler);
  }
  // The handler is now owed, so earlier tries of the current task that were cut off no longer
  // matter.
  if (host.task && std::erase(host.unanswered, *host.task) > 0) {
    host.unanswered.push_back(*host.task);
  }
}

void RunState::on(const events::HostEnded& event) {
  if (event.host >= hosts_.size()) return;
  auto& host = hosts_[event.host];
  host.ended = true;
  host.heard = elapsed_;
  host.state = event.state;
  host.reason = event.reason;
  if (event.counted) host.counters = event.counters;
  if (succeeded(event.state)) host.task.reset();
}

void RunState::on(const events::StatsSet& event) {
  stats_.push_back(event.json);
}

void RunState::on(const events::RunEnded& event) {
  ended_ = true;
  signal_ = std::clamp(event.signal, 0, 127);
  command_failed_ = event.command_failed;
}

void RunState::on(const events::ProjectListed& event) {
  if (project_.version.empty()) project_ = event;
}

void RunState::on(const events::BootSeen& event) {
  if (event.host < hosts_.size()) hosts_[event.host].boot = event.boot;
}

void RunState::on(const events::HostRebooted& event) {
  if (event.host < hosts_.size()) hosts_[event.host].has_rebooted = true;
}

void RunState::on(const events::FilesRead& event) {
  for (const auto& [name, digest] : event.files) files_read_[name] = digest;
}

void RunState::on(const events::ValuesShared& event) {
  has_shared_late_ = has_shared_late_ || event.is_late;
  for (std::size_t at = 0; at < std::min(event.names.size(), event.digests.size()); ++at) {
    shared_[event.names[at]] = event.digests[at];
  }
}

}  // namespace clushible::state
