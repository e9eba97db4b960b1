#include "clushible/rollout/target_filter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "clushible/base/text.hpp"
#include "clushible/report/entries.hpp"
#include "clushible/rollout/drain.hpp"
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
                           HostRecords& records, Observer& observer)
    : settings_(settings),
      preparation_(preparation),
      records_(records),
      observer_(observer),
      targets_(preparation.select()) {
  const config::RolloutOptions& options = settings.rollout;
  const bool waits =
      options.wait_for_hosts.count() > 0 && !settings.dry_run && !settings.partition_only;
  if (settings.line.command != "lint") read_holds();
  if (drains(settings)) find_drained();
  if (options.stale || options.skip_down || waits) {
    probe_once(hosts_where(targets_, [&](const std::string& host) { return !is_on_hold(host); }));
  }
  if (waits) {
    wait_for_hosts();
    read_holds();
  }
  if (options.stale) drop_fresh();
}

void TargetFilter::read_holds() {
  holds_ = selection::holds_now(settings_);
}

// A killed run may have left a node drained after its last task, which `retry` would pass over.
void TargetFilter::find_drained() {
  const slurm::Nodes nodes = nodes_to_drain(preparation_, observer_, runnable());
  const slurm::Reasons reasons(settings_.runner.playbook, "");
  const config::Selection& selection = settings_.selection;
  const bool repeats_a_run = !selection.bystanders.empty() && selection.exclude.empty();
  const auto hosts = repeats_a_run ? preparation_.whole() : targets_;
  left_drained_ = nodeset::NodeSet(hosts_where(hosts, [&](const std::string& host) {
    const auto node = nodes.find(host);
    return node != nodes.end() &&
           (repeats_a_run ? node->second.reason == reasons.running
                          : reasons.is_ours(node->second.reason) ||
                                slurm::Reasons::is_borrowed(node->second.reason));
  }));
  take_in(left_drained_);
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

void TargetFilter::probe_once(const std::vector<std::string>& hosts) {
  const auto fresh = hosts_where(hosts, [&](const auto& host) { return !probes_.contains(host); });
  if (!fresh.empty()) probe(fresh);
}

const messages::HostProbe& TargetFilter::probe_of(const std::string& host) const {
  static const messages::HostProbe none;
  const auto found = probes_.find(host);
  return found == probes_.end() ? none : found->second;
}

void TargetFilter::drop_fresh() {
  const fleet::PlaybookRecords& records = records_.all();
  const base::Millis max_age = settings_.rollout.stale.value();
  const std::string whole = whole_digest(preparation_.whole());
  const std::int64_t shared_since = last_shared_change(
      records, preparation_.whole(),
      [&](auto& host) { return probe_of(host).answer == messages::HostProbe::Answer::up; });

  std::map<std::string, std::vector<std::string>> by_verdict;
  std::set<std::string> due, fresh;
  bool has_outdated_reader = false;
  has_news_ = false;
  for (const std::string& host : targets_) {
    const fleet::HostRecord& record = records.record_of(host);
    fleet::Current current = records_.current(host, probe_of(host));
    current.whole = whole;
    current.shared_since_ms = shared_since;
    const auto why = staleness(records, record, current, max_age);
    const std::int64_t next_try = why ? next_try_ms(records, record, current, max_age) : 0;
    if (const events::Hold* hold = hold_of(holds_, host)) {
      by_verdict[describe(*hold)].push_back(host);
    } else if (!why && left_drained_.contains(host)) {
      due.insert(host);
      by_verdict["left drained by an earlier run"].push_back(host);
      has_news_ = true;
    } else if (!why) {
      fresh.insert(host);
    } else if (next_try > current.unix_ms) {
      by_verdict["failing again and again; not tried before " + report::local_time(next_try)]
          .push_back(host);
    } else {
      due.insert(host);
      by_verdict[fmt::format("stale: {}", describe(*why))].push_back(host);
      has_news_ = has_news_ || last_run(record).state != events::HostState::unreachable;
      has_outdated_reader =
          has_outdated_reader ||
          (why == fleet::Staleness::read && record.failures.empty() && !probe_of(host).is_down());
    }
  }
  // A value may differ in each run, as a random one does. Only one run on all then gives all the
  // same.
  if (has_outdated_reader) due.insert(fresh.begin(), fresh.end());
  const char* verdict =
      has_outdated_reader ? "up to date, but must read what the stale ones do" : "up to date";
  if (!fresh.empty()) by_verdict[verdict].assign(fresh.begin(), fresh.end());
  std::erase_if(targets_, [&](const std::string& host) { return !due.contains(host); });
  for (const auto& [text, hosts] : by_verdict) {
    observer_.say(config::LogLevel::info, fmt::format("{}: {}", nodeset::fold(hosts), text));
  }
}

void TargetFilter::drop_locked(const nodeset::NodeSet& locked) {
  std::erase_if(targets_, [&](const std::string& host) { return locked.contains(host); });
  read_holds();
  records_.read_again();
  drop_fresh();
}

void TargetFilter::take_in(const nodeset::NodeSet& hosts) {
  targets_ = (nodeset::NodeSet(targets_) | hosts).names();
}

bool TargetFilter::is_skipped(const std::string& host) const {
  return is_on_hold(host) || (settings_.rollout.skip_down && probe_of(host).is_down());
}

std::vector<std::string> TargetFilter::runnable() const {
  return hosts_where(targets_, [&](const std::string& host) { return !is_skipped(host); });
}

bool TargetFilter::is_idle() const {
  return settings_.rollout.stale && runnable().empty() && !has_news_;
}

std::uint32_t TargetFilter::report_probes() {
  std::uint32_t down = 0;
  for (events::HostId host = 0; host < targets_.size(); ++host) {
    const messages::HostProbe& probe = probe_of(targets_[host]);
    if (!probe.boot.empty()) observer_.event({{}, events::BootSeen{host, probe.boot}});
    if (const events::Hold* hold = hold_of(holds_, targets_[host])) {
      observer_.event({{}, events::HostEnded{host, events::HostState::locked, describe(*hold)}});
      continue;
    }
    if (!is_skipped(targets_[host])) continue;
    observer_.event(
        {{},
         events::HostEnded{host, events::HostState::unreachable, "it is down, and was left out"}});
    observer_.say(config::LogLevel::info, fmt::format("{}: {}", targets_[host], probe.message));
    ++down;
  }
  const auto bystanders = nodeset::NodeSet(preparation_.whole()) - nodeset::NodeSet(targets_);
  for (const events::Hold& hold : holds_) {
    const auto hosts = nodeset::NodeSet(hold.hosts) & bystanders;
    if (!hosts.empty()) notice(false, fmt::format("{}: {}", nodeset::fold(hosts), describe(hold)));
  }
  const bool has_any_answered =
      std::ranges::any_of(probes_, [](const auto& entry) { return !entry.second.is_down(); });
  return has_any_answered ? down : 0;
}

void TargetFilter::retry_before_start(const schedule::Job& job) {
  const auto& hazards = preparation_.survey().hazards;
  const bool can_repeat = job.plan.unrepeatable.empty() &&
                          std::ranges::none_of(job.plan.ties, &messages::Tie::changes) &&
                          std::ranges::none_of(hazards, &messages::Hazard::counts_failures);
  if (job.options.retries == 0 || can_repeat) return;
  std::vector<std::string> missing;
  for (const events::HostId host : job.hosts) missing.push_back(job.targets[host]);
  probe_once(missing);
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
