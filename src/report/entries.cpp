#include "clushible/report/entries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "clushible/base/clock.hpp"
#include "clushible/folding/task_names.hpp"

namespace clushible::report {
namespace {

using events::HostId;
using events::HostState;
using events::Outcome;

Section section_of(const folding::Finding& finding) {
  if (finding.warning) return Section::warning;
  if (events::fatal(finding.outcome)) return Section::failure;
  if (finding.outcome == Outcome::ok) return Section::output;
  return finding.outcome == Outcome::changed ? Section::change : Section::tolerated;
}

std::string reason_of(const state::RunState& state, const state::Host& host) {
  if (!host.reason.empty() || host.ended) return host.reason;
  if (state.ended()) return host.started ? "it never reported an end" : "it never started";
  if (host.started) return "the journal ends while it runs";
  return host.attempt ? "the journal ends before its first task, which may have run"
                      : "the journal ends before it starts";
}

}  // namespace

std::string_view name(Section section) {
  constexpr std::array names{"output", "change", "warning", "tolerated", "failure"};
  return names.at(static_cast<std::size_t>(section));
}

std::vector<Entry> entries(const state::RunState& state) {
  struct Rivals {
    std::size_t count = 0, largest = 0;
  };
  std::map<std::tuple<events::TaskId, Section, Outcome>, Rivals> rivals;
  // Most tasks change the same hosts, and folding thousands of names takes milliseconds.
  std::map<std::vector<HostId>, std::string> folds;
  std::vector<Entry> all;
  for (auto& [finding, hosts, name] : state.findings().named_groups()) {
    const auto section = section_of(*finding);
    auto& folded = folds[hosts];
    if (folded.empty()) folded = state.folded(hosts);
    auto& [count, largest] = rivals[{finding->task, section, finding->outcome}];
    largest = std::max<std::size_t>(largest, finding->hosts);
    const bool odd = finding->hosts < largest && (section <= Section::change) && !finding->omitted;
    all.push_back(
        {finding, section, std::move(hosts), folded, count++, odd ? largest : 0, std::move(name)});
  }
  return all;
}

std::vector<UnfinishedHosts> unfinished_hosts(const state::RunState& state, bool live) {
  std::map<std::tuple<HostState, std::optional<events::TaskId>, std::string>, std::vector<HostId>>
      groups;
  for (const auto id : state.unfinished()) {
    const auto& host = state.hosts()[id];
    const bool explained = host.failure && host.reason.empty() &&
                           state_after(state.findings().all()[*host.failure].outcome) == host.state;
    if (explained || (live && !host.ended)) continue;
    groups[{host.state, host.task, reason_of(state, host)}].push_back(id);
  }
  std::vector<UnfinishedHosts> all;
  all.reserve(groups.size());
  for (auto& [key, hosts] : groups) {
    all.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), std::move(hosts)});
  }
  return all;
}

std::string title(const state::Task& task) {
  const bool unnamed = task.name == task.action || task.name.ends_with(" : " + task.action);
  if (!unnamed || task.path.empty()) return task.label();
  return fmt::format("{} at {}", task.name, task.path.substr(task.path.rfind('/') + 1));
}

std::string shown_title(const state::RunState& state, events::TaskId task,
                        const std::string& pattern, const std::vector<HostId>& hosts) {
  const state::Task& it = state.tasks()[task];
  if (pattern.empty()) return it.shown_name.empty() ? title(it) : it.name;
  return folding::spell_pattern(pattern, hosts.size() == 1 ? state.name(hosts[0]) : "");
}

std::string unlike_text(std::size_t others, base::Paint paint) {
  return paint(base::Tone::magenta, fmt::format(" (unlike {} others)", others));
}

std::string cause(const state::RunState& state, HostId id) {
  const auto& host = state.hosts()[id];
  if (succeeded(host.state)) return {};
  if (!host.failure) return reason_of(state, host);
  const auto detail = state.findings().all()[*host.failure].folded.text(state.name(id));
  auto text = detail.message;
  const auto add_line = [&](const std::string& line) { text += (text.empty() ? "" : "\n") + line; };
  for (const auto& [label, outcome, message] : detail.items) {
    if (events::fatal(outcome)) add_line(fmt::format("item {}: {}", label, message));
  }
  if (!host.reason.empty()) add_line(host.reason);
  return text;
}

std::vector<events::TaskId> slowest_tasks(const state::RunState& state, std::size_t most) {
  const auto& tasks = state.tasks();
  std::vector<events::TaskId> order(tasks.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](auto task) { return tasks[task].timed == 0; });
  std::ranges::stable_sort(order, std::greater(), [&](auto task) { return tasks[task].mean(); });
  order.resize(std::min(most, order.size()));
  return order;
}

std::string local_time(std::int64_t unix_ms) {
  return base::wall_clock(unix_ms / 1000, "%F %T");
}

std::string utc_time(std::int64_t unix_ms) {
  return base::utc_clock(unix_ms / 1000, "%FT%TZ");
}

}  // namespace clushible::report
