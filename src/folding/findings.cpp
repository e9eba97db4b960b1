#include "clushible/folding/findings.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "clushible/events/names.hpp"
#include "clushible/folding/task_names.hpp"

namespace clushible::folding {
namespace {

// Texts with the same skeleton are compared one by one, so their number is limited. The earliest,
// which are the common ones, and the latest are kept.
constexpr std::size_t max_candidates = 16;

// The vectors, strings and hash node around a finding's text.
constexpr std::size_t finding_overhead = 400;
constexpr std::size_t name_overhead = 100;

TextKind text_kind_of(events::Outcome outcome) {
  if (outcome == events::Outcome::ok || outcome == events::Outcome::changed)
    return TextKind::output;
  return outcome == events::Outcome::unreachable ? TextKind::unreachable : TextKind::error;
}

}  // namespace

Findings::Findings(const events::RunStarted& run) : of_facts_(!run.facts.empty()) {
  set_hosts(run);
}

void Findings::set_hosts(const events::RunStarted& run) {
  finder_ = {run.targets, run.unix_ms / 1000};
  by_host_.resize(run.targets.size());
}

std::string Findings::key_of(const Finding& finding) const {
  // One warning from many tasks is still one warning.
  auto key = finding.warning ? std::string("warning") : std::to_string(finding.task);
  key += static_cast<char>(finding.outcome);
  if (of_facts_) {
    for (const events::Item& item : finding.folded.text().items) key += item.message;
  }
  return key + (finding.omitted ? "omitted" : finding.folded.skeleton());
}

std::optional<FindingId> Findings::add(const events::TaskFinished& result,
                                       std::string_view host_name, const std::string& task_name) {
  const auto& [host, task, outcome, detail] = result;
  for (const auto& warning : detail.warnings) {
    file(host, {.task = task,
                .warning = true,
                .folded = {{.message = warning}, TextKind::error, host_name, finder_}});
  }
  const bool silent = detail.message.empty() && detail.diff.empty() && detail.items.empty();
  if (outcome == events::Outcome::skipped || (outcome == events::Outcome::ok && silent))
    return std::nullopt;
  const auto text_kind = text_kind_of(outcome);
  const auto finding_of = [&](const events::Detail& said) {
    return Finding{.task = result.task,
                   .outcome = result.outcome,
                   .folded = {said, text_kind, host_name, finder_}};
  };
  if (of_facts_ && !fatal(outcome)) {
    for (const events::Item& item : detail.items) file(host, finding_of({.items = {item}}));
    return std::nullopt;
  }
  has_whole_failure_ =
      has_whole_failure_ || (outcome == events::Outcome::failed && !detail.result.empty());
  const FindingId id = file(host, finding_of(detail));
  if (!task_name.empty()) add_name(host, id, task_name);
  return id;
}

void Findings::add_name(HostId host, FindingId finding, const std::string& name) {
  auto known = name_ids_.find(name);
  if (known == name_ids_.end()) {
    if (name_bytes_ >= task_budget) return;
    name_bytes_ += 2 * name.size() + name_overhead;
    known = name_ids_.emplace(name, static_cast<NameId>(names_.size())).first;
    names_.push_back(name);
  }
  names_by_host_.resize(by_host_.size());  // most runs never get here
  names_by_host_[host].emplace_back(finding, known->second);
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
      if (findings_[id].folded.absorb(finding.folded)) return id;
    }
  }
  if (!charge_budget(finding, key.size())) {
    finding.omitted = true;
    finding.folded = {};
    key = key_of(finding);
    entry = by_skeleton_.find(key);
    if (entry != by_skeleton_.end()) return entry->second.front();
  }
  auto& candidates = by_skeleton_[std::move(key)];
  if (candidates.size() == max_candidates)
    candidates.erase(candidates.begin() + max_candidates / 2);
  candidates.push_back(static_cast<FindingId>(findings_.size()));
  findings_.push_back(std::move(finding));
  return candidates.back();
}

bool Findings::charge_budget(const Finding& finding, std::size_t key_bytes) {
  const auto bytes = key_bytes + finding.folded.bytes() + finding_overhead;
  auto& spent = fatal(finding.outcome) ? on_failures_ : on_others_;
  auto& on_task = spent.tasks[finding.task];
  // Even beyond the run's budget, one short example is kept for each task.
  const bool first_example = on_task == 0 && bytes < 8192;
  if (!first_example && (on_task >= task_budget || spent.run >= run_budget)) return false;
  on_task += bytes;
  spent.run += bytes;
  return true;
}

void Findings::forget(HostId host) {
  std::erase_if(by_host_[host], [&](FindingId id) {
    if (findings_[id].outcome == events::Outcome::changed) return false;
    --findings_[id].hosts;
    return true;
  });
  if (names_by_host_.empty()) return;
  std::erase_if(names_by_host_[host], [&](const auto& named) {
    return findings_[named.first].outcome != events::Outcome::changed;
  });
}

std::vector<NamedGroup> Findings::split_by_name(
    const Group& whole, std::vector<std::pair<NameId, HostId>> named) const {
  std::vector<HostId> nameless = whole.hosts;
  std::erase_if(nameless, [&](HostId host) {
    return std::ranges::binary_search(named, host, {}, &std::pair<NameId, HostId>::second);
  });
  for (const HostId host : nameless) named.emplace_back(0, host);
  std::ranges::sort(named);
  named.erase(std::unique(named.begin(), named.end()), named.end());
  std::vector<NamedGroup> parts;
  for (std::size_t i = 0; i < named.size(); ++i) {
    const auto [name, host] = named[i];
    if (i == 0 || name != named[i - 1].first) parts.push_back({whole.finding, {}, names_[name]});
    parts.back().hosts.push_back(host);
  }

  const auto is_lone = [](const NamedGroup& part) { return part.hosts.size() == 1; };
  NamedGroup joined{whole.finding};
  for (const NamedGroup& part : parts) {
    if (!is_lone(part)) continue;
    joined.name = joined.hosts.empty() ? part.name : common_pattern(joined.name, part.name);
    joined.hosts.push_back(part.hosts[0]);
  }
  std::ranges::sort(joined.hosts);
  // A host with several names has run the task several times, as in a looped include.
  if (joined.hosts.size() > 1 && std::ranges::adjacent_find(joined.hosts) == joined.hosts.end()) {
    std::erase_if(parts, is_lone);
    parts.push_back(std::move(joined));
  }
  return parts;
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

std::vector<NamedGroup> Findings::named_groups() const {
  std::map<const Finding*, std::vector<std::pair<NameId, HostId>>> named;
  for (HostId host = 0; host < names_by_host_.size(); ++host) {
    for (const auto& [id, name] : names_by_host_[host])
      named[&findings_[id]].emplace_back(name, host);
  }
  std::vector<NamedGroup> split;
  for (Group& group : groups()) {
    if (const auto names = named.find(group.finding); names != named.end()) {
      std::ranges::move(split_by_name(group, std::move(names->second)), std::back_inserter(split));
    } else {
      split.push_back({group.finding, std::move(group.hosts)});
    }
  }
  return split;
}

}  // namespace clushible::folding
