#include "clushible/fleet/queries.hpp"

#include <algorithm>
#include <array>

#include "clushible/base/digest.hpp"

namespace clushible::fleet {
namespace {

using namespace std::chrono_literals;

constexpr base::Millis clock_tolerance = 5min;  // between controllers

// A host that was not reached, or not started, has not been changed.
bool may_have_changed_host(const HostRun& failure) {
  return failure.state == events::HostState::failed ||
         failure.state == events::HostState::timed_out || failure.state == events::HostState::lost;
}

bool is_new_boot(const HostRun& converged, const Current& current) {
  if (!converged.boot.empty()) return !current.boot.empty() && current.boot != converged.boot;
  return current.booted_ms > converged.unix_ms;
}

}  // namespace

bool has_current_files(const RecordedRun& run, const HostRun& host_run, const Current& current) {
  if (!current.version || *current.version == run.version) return true;
  return current.version->options == run.version.options && !run.common.empty() &&
         run.common == current.common && host_run.own == current.own;
}

const HostRun& last_run(const HostRecord& record) {
  const bool check_counts =
      record.checked > record.applied && !succeeded(record.checked.state) &&
      (record.applied.version == 0 || record.applied.version == record.checked.version);
  return check_counts ? record.checked : record.applied;
}

std::vector<std::string> drifted_tasks(const HostRecord& record) {
  // A run of the whole playbook replaces what runs of its parts found before.
  const auto whole = std::ranges::find(record.drift, base::digest(""), &Pending::key);
  const std::int64_t since = whole == record.drift.end() ? 0 : whole->order_ms;
  std::vector<std::string> names;
  for (const Pending& drift : record.drift) {
    for (const std::string& name : drift.names) {
      if (drift.order_ms >= since && std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

std::vector<std::string> owed_handlers(const HostRecord& record) {
  std::vector<std::string> names;
  for (const Pending& handler : record.handlers) {
    names.insert(names.end(), handler.names.begin(), handler.names.end());
  }
  std::ranges::sort(names);
  return names;
}

bool has_rebooted(const HostRecord& record) {
  const auto is_elsewhere = [&](const HostRun& host_run) {
    return host_run > record.converged &&
           (host_run.has_rebooted || is_new_boot(record.converged, {.boot = host_run.boot}));
  };
  return is_elsewhere(record.applied) || is_elsewhere(record.checked) ||
         std::ranges::any_of(record.failures, is_elsewhere);
}

std::string_view describe(Staleness staleness) {
  constexpr std::array<std::string_view, 8> words{"never converged",
                                                  "failed since the last success",
                                                  "rebooted",
                                                  "converged from other project files or options",
                                                  "changed by another version since",
                                                  "converged among other hosts",
                                                  "what it has read of other hosts has changed",
                                                  "converged too long ago"};
  return words.at(static_cast<std::size_t>(staleness));
}

std::optional<Staleness> staleness(const PlaybookRecords& records, const HostRecord& record,
                                   const Current& current, base::Millis max_age) {
  const HostRun& converged = record.converged;
  if (!converged) return Staleness::never_converged;
  if (is_new_boot(converged, current) || has_rebooted(record)) return Staleness::rebooted;
  if (std::ranges::any_of(record.failures, may_have_changed_host)) return Staleness::failed;
  const auto is_other = [&](const Pending& run) { return run.key != converged.version; };
  if (std::ranges::count(record.altered, 0U, &Pending::key) > 0) return Staleness::failed;
  const RecordedRun& run = records.run_of(converged);
  if (!has_current_files(run, converged, current)) return Staleness::version;
  if (std::ranges::any_of(record.altered, is_other)) return Staleness::altered;
  if (!run.whole.empty() && !current.whole.empty() && run.whole != current.whole) {
    return Staleness::whole;
  }
  if (run.order_ms < current.shared_since_ms) return Staleness::read;
  // A success in the future has no known age.
  const base::Millis age{current.unix_ms - converged.unix_ms};
  if (age > max_age || age < -clock_tolerance) return Staleness::age;
  return std::nullopt;
}

std::int64_t last_shared_change(const PlaybookRecords& records,
                                const std::vector<std::string>& hosts,
                                const std::function<bool(const std::string&)>& answers) {
  std::int64_t last = 0;
  for (const std::string& host : hosts) {
    const HostRecord& record = records.record_of(host);
    if (record.shared.digest == events::ValuesShared::is_down && answers(host)) return INT64_MAX;
    last = std::max(last, record.shared_since_ms);
  }
  return last;
}

std::int64_t next_try_ms(const PlaybookRecords& records, const HostRecord& record,
                         const Current& current, base::Millis max_age) {
  const auto is_alike = [&](const HostRun& failure) {
    return (current.boot.empty() || failure.boot == current.boot || failure.has_rebooted) &&
           has_current_files(records.run_of(failure), failure, current);
  };
  const auto& failures = record.failures;
  const auto count =
      std::find_if_not(failures.rbegin(), failures.rend(), is_alike) - failures.rbegin();
  if (count < 2) return 0;
  const base::Millis longest = std::clamp<base::Millis>(max_age, 1h, 24h);
  const base::Millis pause =
      std::min<base::Millis>(1min * (1 << std::min<long>(count - 2, 20)), longest);
  // Counted from the end of the run, so that a canary and the hosts that it held back are due
  // together.
  const std::int64_t ended = records.run_of(failures.back()).ended_ms;
  return ended > current.unix_ms + clock_tolerance.count() ? 0 : ended + pause.count();
}

}  // namespace clushible::fleet
