#include "clushible/model/findings.hpp"

#include <algorithm>
#include <tuple>

#include "clushible/model/names.hpp"

namespace clushible::model {
namespace {

// Texts that share a skeleton are compared one by one: with the first ones, which are the common
// ones, and with the latest.
constexpr std::size_t most_rivals = 16;

// The vectors, strings and hash node around a finding's text.
constexpr std::size_t finding_overhead = 400;

std::string key_of(const Finding& finding) {
  // One warning from many tasks is still one warning.
  auto key = finding.warning ? std::string("warning") : std::to_string(finding.task);
  key += static_cast<char>(finding.outcome);
  return key + (finding.omitted ? "omitted" : finding.wording.skeleton());
}

Genre genre_of(Outcome outcome) {
  if (outcome == Outcome::ok || outcome == Outcome::changed) return Genre::output;
  return outcome == Outcome::unreachable ? Genre::unreachable : Genre::complaint;
}

}  // namespace

Findings::Findings(const RunStarted& run)
    : finder_(run.targets, run.unix_ms / 1000), by_host_(run.targets.size()) {}

std::optional<FindingId> Findings::add(const TaskFinished& result, std::string_view host_name) {
  const auto& [host, task, outcome, detail] = result;
  for (const auto& warning : detail.warnings) {
    file(host, {.task = task,
                .warning = true,
                .wording = {{.message = warning}, Genre::complaint, host_name, finder_}});
  }
  const bool silent = detail.message.empty() && detail.diff.empty() && detail.items.empty();
  if (outcome == Outcome::skipped || (outcome == Outcome::ok && silent)) return std::nullopt;
  const auto genre = genre_of(outcome);
  return file(host,
              {.task = task, .outcome = outcome, .wording = {detail, genre, host_name, finder_}});
}

FindingId Findings::file(HostId host, Finding finding) {
  const auto id = find_or_add(std::move(finding));
  auto& known = by_host_[host];
  const auto place = std::ranges::lower_bound(known, id);
  if (place != known.end() && *place == id) return id;
  known.insert(place, id);
  ++findings_[id].hosts;
  return id;
}

FindingId Findings::find_or_add(Finding finding) {
  auto key = key_of(finding);
  auto entry = by_skeleton_.find(key);
  if (entry != by_skeleton_.end()) {
    for (const auto id : entry->second) {
      if (findings_[id].wording.absorb(finding.wording)) return id;
    }
  }
  if (!afford(finding, key.size())) {
    finding.omitted = true;
    finding.wording = {};
    key = key_of(finding);
    entry = by_skeleton_.find(key);
    if (entry != by_skeleton_.end()) return entry->second.front();
  }
  auto& rivals = by_skeleton_[std::move(key)];
  if (rivals.size() == most_rivals) rivals.erase(rivals.begin() + most_rivals / 2);
  rivals.push_back(static_cast<FindingId>(findings_.size()));
  findings_.push_back(std::move(finding));
  return rivals.back();
}

bool Findings::afford(const Finding& finding, std::size_t key_bytes) {
  const auto bytes = key_bytes + finding.wording.bytes() + finding_overhead;
  auto& spent = fatal(finding.outcome) ? on_failures_ : on_others_;
  auto& on_task = spent.tasks[finding.task];
  // Even a run that has spent all shows one short example for each task.
  const bool first_example = on_task == 0 && bytes < 8192;
  if (!first_example && (on_task >= task_budget || spent.run >= run_budget)) return false;
  on_task += bytes;
  spent.run += bytes;
  return true;
}

void Findings::forget(HostId host) {
  for (const auto id : by_host_[host]) --findings_[id].hosts;
  by_host_[host].clear();
}

std::vector<Group> Findings::groups() const {
  std::vector<Group> all(findings_.size());
  for (std::size_t id = 0; id < all.size(); ++id) {
    all[id].finding = &findings_[id];
    all[id].hosts.reserve(findings_[id].hosts);
  }
  for (HostId host = 0; host < by_host_.size(); ++host) {
    for (const auto id : by_host_[host]) all[id].hosts.push_back(host);
  }
  std::erase_if(all, [](const Group& group) { return group.hosts.empty(); });
  std::ranges::stable_sort(all, {}, [](const Group& group) {
    const auto& finding = *group.finding;
    return std::tuple(finding.task, finding.omitted, -std::int64_t{finding.hosts}, group.hosts[0]);
  });
  return all;
}

}  // namespace clushible::model
