#include "clushible/rollout/target_filter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "clushible/base/clock.hpp"
#include "clushible/base/text.hpp"
#include "clushible/report/entries.hpp"
#include "clushible/rollout/version.hpp"
#include "clushible/runner/command.hpp"
#include "clushible/selection/fleet.hpp"

namespace clushible::rollout {
namespace {

constexpr base::Millis shortest_probe_pause{1000};
constexpr base::Millis longest_probe_pause{15'000};

std::vector<std::string> hosts_where(std::vector<std::string> hosts, auto&& is_wanted) {
  std::erase_if(hosts, [&](const std::string& host) { return !is_wanted(host); });
  return hosts;
}

}  // namespace

TargetFilter::TargetFilter(const config::Settings& settings, Preparation& preparation,
                           Observer& observer)
    : settings_(settings),
      preparation_(preparation),
      observer_(observer),
      targets_(preparation.select()) {
  const config::RolloutOptions& options = settings.rollout;
  const bool waits =
      options.wait_for_hosts.count() > 0 && !settings.dry_run && !settings.partition_only;
  if (options.stale || options.skip_down || waits) probe(targets_);
  if (waits) wait_for_hosts();
  if (options.stale) drop_fresh();
}

void TargetFilter::notice(bool warning, const std::string& text) {
  observer_.event({{}, events::Notice{warning, text}});
}

void TargetFilter::probe(const std::vector<std::string>& hosts) {
  for (auto& [host, found] : preparation_.probe(hosts)) probes_[host] = std::move(found);
}

// A node that is booting can answer and yet deny the login, so those are waited for too.
void TargetFilter::wait_for_hosts() {
  using Clock = std::chrono::steady_clock;
  const auto began = Clock::now();
  const base::Millis limit = settings_.rollout.wait_for_hosts;
  const auto is_missing = [&](const std::string& host) {
    return probes_[host].answer > messages::HostProbe::Answer::up;
  };
  auto missing = hosts_where(targets_, is_missing);
  if (missing.empty()) return;
  notice(false, fmt::format("waiting up to {} for {}", base::format_duration(limit),
                            nodeset::fold(missing)));
  while (!missing.empty()) {
    const auto waited = std::chrono::ceil<base::Millis>(Clock::now() - began);
    if (waited >= limit) {
      return notice(true,
                    fmt::format("gave up waiting for {}; raise --wait-for-hosts to wait longer",
                                nodeset::fold(missing)));
    }
    const auto pause = std::clamp(waited / 10, shortest_probe_pause, longest_probe_pause);
    preparation_.engine().pause(std::min(pause, limit - waited));
    probe(missing);
    missing = hosts_where(std::move(missing), is_missing);
  }
}

void TargetFilter::drop_fresh() {
  const runner::Options& runner = settings_.runner;
  const std::string& project = preparation_.engine().project().version;
  const fleet::Version shared{project, shared_options_digest(runner)};
  // A run that withheld nothing has left this one.
  const fleet::Version whole{project, options_digest(runner)};
  const fleet::FleetState fleet = selection::known_fleet(settings_);
  const fleet::PlaybookRecords& records = fleet.records_of(
      fleet::playbook_key(settings_.cluster, runner.project_dir, runner::playbook_name(runner)));
  const base::Millis max_age = settings_.rollout.stale.value();
  const std::int64_t now = base::unix_ms_now();

  std::map<std::string, std::vector<std::string>> by_verdict;
  has_news_ = false;
  std::erase_if(targets_, [&](const std::string& host) {
    const fleet::HostRecord& record = records.record_of(host);
    const messages::HostProbe& probe = probes_[host];
    const auto& version = records.run_of(record.converged).version == whole ? whole : shared;
    const fleet::Current current{now, version, probe.boot, probe.booted_ms};
    const auto why = staleness(records, record, current, max_age);
    const std::int64_t next_try = why ? next_try_ms(records, record, current, max_age) : 0;
    const std::string verdict = !why             ? "up to date"
                                : next_try > now ? "failing again and again; not tried before " +
                                                       report::local_time(next_try)
                                                 : fmt::format("stale: {}", describe(*why));
    by_verdict[verdict].push_back(host);
    if (!why || next_try > now) return true;
    has_news_ = has_news_ || last_run(record).state != events::HostState::unreachable;
    return false;
  });
  for (const auto& [verdict, hosts] : by_verdict) {
    observer_.say(config::LogLevel::info, fmt::format("{}: {}", nodeset::fold(hosts), verdict));
  }
}

void TargetFilter::drop_held(const nodeset::NodeSet& held) {
  std::erase_if(targets_, [&](const std::string& host) { return held.contains(host); });
  drop_fresh();
}

bool TargetFilter::is_skipped(const std::string& host) const {
  const auto found = probes_.find(host);
  return settings_.rollout.skip_down && found != probes_.end() && found->second.is_down();
}

std::vector<std::string> TargetFilter::runnable() const {
  return hosts_where(targets_, [&](const std::string& host) { return !is_skipped(host); });
}

bool TargetFilter::is_idle() const {
  return settings_.rollout.stale && runnable().empty() && !has_news_;
}

std::uint32_t TargetFilter::leave_out_down(schedule::Job& job) {
  const auto down = std::erase_if(job.hosts, [&](events::HostId host) {
    const auto found = probes_.find(job.targets[host]);
    if (found == probes_.end()) return false;
    const auto& [name, probe] = *found;
    if (!probe.boot.empty()) observer_.event({{}, events::BootSeen{host, probe.boot}});
    if (!is_skipped(name)) return false;
    observer_.event(
        {{},
         events::HostEnded{host, events::HostState::unreachable, "it is down, and was left out"}});
    observer_.say(config::LogLevel::info, fmt::format("{}: {}", name, probe.message));
    return true;
  });
  const bool has_any_answered =
      std::ranges::any_of(probes_, [](const auto& entry) { return !entry.second.is_down(); });
  return has_any_answered ? static_cast<std::uint32_t>(down) : 0;
}

void TargetFilter::retry_before_start(const schedule::Job& job) {
  const auto& hazards = preparation_.survey().hazards;
  const bool can_repeat =
      job.decision.unrepeatable.empty() &&
      std::ranges::count(hazards, messages::HazardKind::limit, &messages::Hazard::kind) == 0;
  if (job.options.retries == 0 || can_repeat) return;
  std::vector<std::string> missing;
  for (const events::HostId host : job.hosts) missing.push_back(job.targets[host]);
  probe(hosts_where(missing, [&](const std::string& host) { return !probes_.contains(host); }));
  for (std::uint32_t tries = 1; tries <= job.options.retries; ++tries) {
    missing =
        hosts_where(std::move(missing), [&](const auto& host) { return probes_[host].is_down(); });
    if (missing.empty()) return;
    const base::Millis pause = job.options.pause_after(tries);
    notice(false, fmt::format("trying to reach {} again in {}, before the playbook starts",
                              nodeset::fold(missing), base::format_duration(pause)));
    preparation_.engine().pause(pause);
    // The last try is Ansible's own.
    if (tries < job.options.retries) probe(missing);
  }
}

}  // namespace clushible::rollout
