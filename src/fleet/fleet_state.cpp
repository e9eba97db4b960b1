#include "clushible/fleet/fleet_state.hpp"

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <unordered_set>

#include "clushible/base/digest.hpp"
#include "clushible/fleet/commits.hpp"

namespace clushible::fleet {
namespace {

constexpr std::size_t max_drifted_tasks = 20;
constexpr std::size_t longest_task_name = 200;
// Keeps sums of times from a damaged journal far from overflow.
constexpr std::int64_t latest_unix_ms = std::int64_t{1} << 47;

void keep_later(HostRun& kept, HostRun other) {
  if (kept < other) kept = std::move(other);
}

// Both lists are sorted by key.
void keep_later(std::vector<Pending>& kept, std::vector<Pending> others) {
  for (Pending& other : others) {
    const auto place = std::ranges::lower_bound(kept, other.key, {}, &Pending::key);
    if (place == kept.end() || place->key != other.key) {
      kept.insert(place, std::move(other));
    } else if (*place < other) {
      *place = std::move(other);
    }
  }
}

void merge_record(HostRecord& kept, HostRecord other) {
  keep_later(kept.applied, std::move(other.applied));
  keep_later(kept.checked, std::move(other.checked));
  keep_later(kept.converged, std::move(other.converged));
  keep_later(kept.drift, std::move(other.drift));
  keep_later(kept.handlers, std::move(other.handlers));
  keep_later(kept.altered, std::move(other.altered));
  std::erase_if(kept.altered,
                [&](const Pending& run) { return run.order_ms < kept.converged.order_ms(); });
  kept.shared = std::max(kept.shared, other.shared);
  kept.shared_since_ms = std::max(kept.shared_since_ms, other.shared_since_ms);
  auto& failures = kept.failures;
  for (HostRun& failure : other.failures) {
    const auto same = std::ranges::find(failures, failure.run, &HostRun::run);
    keep_later(same != failures.end() ? *same : failures.emplace_back(), std::move(failure));
  }
  std::erase_if(failures, [&](const HostRun& failure) { return failure < kept.converged; });
  std::ranges::sort(failures);
  if (failures.size() > FleetState::kept_failures) {
    failures.erase(failures.begin(), failures.end() - FleetState::kept_failures);
  }
}

std::string name_of_task(const state::RunState& run, TaskId task) {
  return base::abridged(run.tasks()[task].name, longest_task_name);
}

// By host.
std::vector<std::vector<std::string>> changed_tasks(const state::RunState& run) {
  std::vector<std::vector<std::string>> names(run.hosts().size());
  if (!run.run().check) return names;
  for (const auto& [finding, hosts] : run.findings().groups()) {
    if (finding->outcome != events::Outcome::changed || finding->warning) continue;
    if (run.tasks()[finding->task].handler) continue;
    const std::string name = name_of_task(run, finding->task);
    for (const HostId host : hosts) {
      if (names[host].size() < max_drifted_tasks && std::ranges::count(names[host], name) == 0) {
        names[host].push_back(name);
      }
    }
  }
  return names;
}

std::vector<Pending> handlers_of(const state::RunState& run, const state::Host& host,
                                 std::int64_t order_ms) {
  std::vector<Pending> found;
  const auto note = [&](TaskId handler, bool is_owed) {
    Pending entry{base::digest(run.tasks()[handler].name), order_ms};
    if (is_owed) {
      entry.names.push_back(name_of_task(run, handler));
      entry.play = run.tasks()[handler].play;
    }
    keep_later(found, {std::move(entry)});
  };
  for (const TaskId handler : host.handled) note(handler, false);
  for (const TaskId handler : host.owed) note(handler, true);
  return found;
}

// A run clears the drift only of checks with the same tags, or of all if it has no tags at all.
std::uint64_t drift_key(const events::RunStarted& run) {
  std::string flags = task_selection(run);
  for (const std::string& flag : run.replay) {
    if (flag.starts_with("--skip-tags=") && flag != "--skip-tags=") flags += flag;
  }
  return base::digest(flags);
}

bool is_troubled(const state::Host& host) {
  return host.state == events::HostState::failed || host.state == events::HostState::timed_out ||
         host.state == events::HostState::lost;
}

void add_shared(const state::RunState& run, std::int64_t order_ms, PlaybookRecords& records) {
  for (const auto& [name, digest] : run.shared()) {
    HostRecord& record = records.hosts[name];
    record.shared = {order_ms, digest};
    if (digest != events::ValuesShared::is_down && digest != events::ValuesShared::is_absent) {
      record.shared_since_ms = order_ms + (run.has_shared_late() ? 1 : 0);
    }
  }
}

void add_files(const state::RunState& run, std::int64_t order_ms, PlaybookRecords& records) {
  for (const auto& [name, digest] : run.files_read()) {
    records.files[name] = {digest == events::FilesRead::is_output ? 0 : order_ms, digest};
  }
}

}  // namespace

std::strong_ordering HostRun::operator<=>(const HostRun& other) const {
  const auto key = [](const HostRun& it) {
    return std::tuple(it.order_ms(), it.run, it.read_ms, it.state, std::string_view(it.boot),
                      std::string_view(it.own), it.version, it.skew_ms, it.has_rebooted,
                      it.was_rescued);
  };
  return key(*this) <=> key(other);
}

const RecordedRun& PlaybookRecords::run_of(const HostRun& host_run) const {
  static const RecordedRun none;
  const auto found = runs.find(host_run.run);
  return found == runs.end() ? none : found->second;
}

const HostRecord& PlaybookRecords::record_of(std::string_view host) const {
  static const HostRecord none;
  const auto found = hosts.find(host);
  return found == hosts.end() ? none : found->second;
}

PlaybookKey playbook_key(const std::string& cluster, const std::string& directory,
                         const std::string& playbook) {
  return {cluster, (std::filesystem::path(directory) / playbook).lexically_normal()};
}

std::string task_selection(const events::RunStarted& run) {
  std::string flags;
  for (const std::string& flag : run.replay) {
    if ((flag.starts_with("--tags=") && flag != "--tags=all" && flag != "--tags=") ||
        flag.starts_with("--start-at-task=")) {
      flags += (flags.empty() ? "" : " ") + flag;
    }
  }
  return flags;
}

void FleetState::add(const state::RunState& run, bool live) {
  const events::RunStarted& start = run.run();
  if (!start.module.empty()) return;  // one module says nothing of whether a host has converged
  const std::int64_t began = std::clamp<std::int64_t>(start.unix_ms, 1, latest_unix_ms);
  const RunKey key = base::digest(start.id);
  const std::string selection = task_selection(start);
  auto drifted = changed_tasks(run);
  const std::int64_t skew = std::clamp<std::int64_t>(start.skew_ms, 0, latest_unix_ms);
  const events::InputsSeen& inputs = run.inputs();
  const std::string mark = run.was_project_edited() ? "+edited" : "";  // no version equals that
  const Version version{run.project().version + mark, start.options};
  const std::uint64_t version_key = base::digest(version.project + ' ' + version.options);
  PlaybookRecords records;
  records.runs[key] = {
      start.id,        began + run.elapsed().count(),     version,      start.commit,
      inputs.whole,    mark.empty() ? inputs.common : "", began + skew, start.edited,
      start.unattended};
  for (HostId id = 0; id < run.hosts().size(); ++id) {
    const state::Host& host = run.hosts()[id];
    HostRecord& record = records.hosts[run.name(id)];
    if ((live && !host.ended) || host.state == events::HostState::locked) continue;
    const HostRun host_run{began + host.heard.count(),
                           key,
                           run.elapsed().count(),
                           host.state,
                           host.boot,
                           id < inputs.own.size() ? inputs.own[id] : "",
                           skew,
                           version_key,
                           host.has_rebooted,
                           host.counters.rescued > 0};
    if (host.started || host.state != events::HostState::not_run) {
      (start.check ? record.checked : record.applied) = host_run;
    }
    if (start.check && host.counters.changed > 0 && drifted[id].empty()) {
      drifted[id].emplace_back("an unnamed task");
    }
    if (!drifted[id].empty() || succeeded(host.state)) {
      record.drift.push_back({drift_key(start), host_run.order_ms(), std::move(drifted[id])});
    }
    if (start.check) continue;
    record.handlers = handlers_of(run, host, host_run.order_ms());
    const bool converges = selection.empty() && succeeded(host.state) && !host.has_rebooted;
    const bool has_changed = host.counters.changed + host.earlier_changes > 0 || host.task;
    if (!converges && (has_changed || is_troubled(host))) {
      record.altered.push_back({is_troubled(host) ? 0 : version_key, host_run.order_ms()});
    }
    if (!selection.empty()) continue;
    (converges ? record.converged : record.failures.emplace_back()) = host_run;
  }
  add_shared(run, began + skew, records);
  if (!start.check) add_files(run, began + skew, records);
  if (const auto trials = trials_of(run, began + skew); trials != Trials{}) {
    records.commits[start.commit] = trials;
  }
  add(playbook_key(start.cluster, start.directory, start.playbook), std::move(records));
}

void FleetState::add(const PlaybookKey& key, PlaybookRecords records) {
  PlaybookRecords& kept = playbooks_[key];
  // `merge` leaves behind what both have.
  kept.runs.merge(records.runs);
  for (auto& [run_key, run] : records.runs) {
    if (kept.runs[run_key].ended_ms < run.ended_ms) kept.runs[run_key] = std::move(run);
  }
  kept.hosts.merge(records.hosts);
  for (auto& [host, record] : records.hosts) merge_record(kept.hosts[host], std::move(record));
  kept.files.merge(records.files);
  for (auto& [name, read] : records.files) kept.files[name] = std::min(kept.files[name], read);
  for (const auto& [commit, trials] : records.commits) merge(kept.commits[commit], trials);
}

void FleetState::forget_unused_runs() {
  for (auto& [key, records] : playbooks_) {
    std::unordered_set<RunKey> used;
    for (const auto& [host, record] : records.hosts) {
      used.insert({record.applied.run, record.checked.run, record.converged.run});
      for (const HostRun& failure : record.failures) used.insert(failure.run);
    }
    std::erase_if(records.runs, [&](const auto& run) { return !used.contains(run.first); });
  }
}

const PlaybookRecords& FleetState::records_of(const PlaybookKey& key) const {
  static const PlaybookRecords none;
  const auto found = playbooks_.find(key);
  return found == playbooks_.end() ? none : found->second;
}

}  // namespace clushible::fleet
