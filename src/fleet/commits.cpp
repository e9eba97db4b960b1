#include "clushible/fleet/commits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clushible/nodeset/nodeset.hpp"

namespace clushible::fleet {
namespace {

bool has_failed_trial(const state::Host& host) {
  const bool is_cut_off = host.state == events::HostState::unreachable &&
                          host.counters.changed + host.earlier_changes > 0;
  return host.state == events::HostState::failed || host.state == events::HostState::timed_out ||
         is_cut_off;
}

}  // namespace

// No other host starts before enough canaries have succeeded, so any failure until then is theirs.
Trials trials_of(const state::RunState& run, std::int64_t order_ms) {
  const events::RunStarted& start = run.run();
  if (start.check || start.ref.empty() || start.commit.empty()) return {};
  const events::InputsSeen& inputs = run.inputs();
  FailedTrial trial{order_ms, start.id, start.ref, {}, run.project().version, inputs.common};
  std::uint32_t passed = 0;
  for (HostId id = 0; id < run.hosts().size(); ++id) {
    const state::Host& host = run.hosts()[id];
    if (has_failed_trial(host)) {
      trial.canaries.push_back(run.name(id));
      trial.own.push_back(id < inputs.own.size() ? inputs.own[id] : "");
    }
    const bool was_applied = host.started && (!start.converges || host.attempts > 1);
    if (succeeded(host.state) && was_applied) ++passed;
  }
  if (!trial.canaries.empty() && passed < start.canary) return {trial};
  const bool has_passed = passed > 0 && (trial.canaries.empty() ? run.ended() : start.canary > 0);
  return {{}, start.retries && has_passed ? order_ms : 0};
}

void merge(Trials& kept, const Trials& other) {
  kept.failed = std::max(kept.failed, other.failed);
  kept.retried_ms = std::max(kept.retried_ms, other.retried_ms);
}

const FailedTrial* why_bad(const PlaybookRecords& records, const std::string& commit) {
  const auto found = records.commits.find(commit);
  if (found == records.commits.end() || found->second.failed.order_ms <= found->second.retried_ms) {
    return nullptr;
  }
  const FailedTrial& trial = found->second.failed;
  bool are_mended = true, are_unchanged = true;
  for (std::size_t at = 0; at < std::min(trial.canaries.size(), trial.own.size()); ++at) {
    const HostRun& converged = records.record_of(trial.canaries[at]).converged;
    const RecordedRun& run = records.run_of(converged);
    are_mended = are_mended && run.commit == commit && run.order_ms > trial.order_ms;
    are_unchanged = are_unchanged && (!converged || converged.own == trial.own[at]);
  }
  const auto alike = std::ranges::count_if(records.hosts, [&](const auto& host) {
    const RecordedRun& run = records.run_of(host.second.converged);
    return run.commit == commit ||
           (!trial.version.empty() && run.version.project == trial.version) ||
           (!trial.common.empty() && run.common == trial.common);
  });
  return are_mended || (are_unchanged && 2 * alike > std::ssize(records.hosts)) ? nullptr : &trial;
}

std::string fleet_commit(const PlaybookRecords& records) {
  struct Share {
    std::size_t hosts = 0;
    std::int64_t order_ms = 0, unattended_ms = 0;
  };
  std::map<std::string, Share> shares;
  for (const auto& [host, record] : records.hosts) {
    const RecordedRun& run = records.run_of(record.converged);
    if (run.commit.empty()) continue;
    Share& share = shares[run.commit];
    ++share.hosts;
    share.order_ms = std::max(share.order_ms, run.order_ms);
    if (run.unattended) share.unattended_ms = std::max(share.unattended_ms, run.order_ms);
  }
  std::erase_if(shares, [&](const auto& share) { return why_bad(records, share.first); });
  if (shares.empty()) return "";
  const auto usual = std::ranges::max_element(shares, {}, [](const auto& share) {
    return std::pair(share.second.hosts, share.second.order_ms);
  });
  const auto latest = std::ranges::max_element(
      shares, {}, [](const auto& share) { return share.second.unattended_ms; });
  return (latest->second.unattended_ms > usual->second.order_ms ? latest : usual)->first;
}

std::string describe_bad(const PlaybookRecords& records, const std::string& commit) {
  const FailedTrial& trial = records.commits.at(commit).failed;
  const std::string good = fleet_commit(records);
  return fmt::format(
      "commit {:.12} failed on its canary {}, so cron gives hosts {} until there is a new one, or "
      "'clushible retry {}' succeeds",
      commit, nodeset::fold(trial.canaries),
      good.empty() ? "nothing" : fmt::format("commit {:.12}", good), trial.run);
}

}  // namespace clushible::fleet
