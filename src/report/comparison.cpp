#include "clushible/report/comparison.hpp"

#include <fmt/core.h>

#include <map>
#include <tuple>
#include <unordered_map>

#include "clushible/nodeset/nodeset.hpp"
#include "clushible/report/entries.hpp"

namespace clushible::report {
namespace {

using nodeset::NodeSet;

// A task is known by its play, file and name: its line moves when the file is edited. The number
// tells apart tasks that share all three.
using TaskKey = std::tuple<std::string, std::string, std::string, int>;

std::vector<TaskKey> task_keys(const state::RunState& state) {
  std::map<TaskKey, int> seen;
  std::vector<TaskKey> keys;
  for (const auto& task : state.tasks()) {
    TaskKey key{task.play, task.path.substr(0, task.path.rfind(':')), task.name, 0};
    std::get<int>(key) = seen[key]++;
    keys.push_back(std::move(key));
  }
  return keys;
}

std::map<events::TaskId, std::vector<events::HostId>> changed_hosts(const state::RunState& state) {
  std::map<events::TaskId, std::vector<events::HostId>> changed;
  for (const auto& [finding, hosts] : state.findings().groups()) {
    if (finding->outcome != events::Outcome::changed) continue;
    auto& all = changed[finding->task];
    all.insert(all.end(), hosts.begin(), hosts.end());
  }
  return changed;
}

std::string set_line(const NodeSet& hosts, std::string_view text, base::Paint paint) {
  if (hosts.empty()) return {};
  return fmt::format("{}: {}\n", paint(base::Tone::strong, base::one_line(fold(hosts))), text);
}

std::string repeated_changes(const state::RunState& older, const state::RunState& newer,
                             base::Paint paint) {
  const auto old_keys = task_keys(older);
  const auto new_keys = task_keys(newer);
  std::map<TaskKey, std::vector<events::HostId>> before;
  for (auto& [task, hosts] : changed_hosts(older)) before[old_keys[task]] = std::move(hosts);
  std::string lines;
  for (const auto& [id, hosts] : changed_hosts(newer)) {
    const auto& task = newer.tasks()[id];
    lines += set_line(NodeSet(newer.names(hosts)) & NodeSet(older.names(before[new_keys[id]])),
                      base::one_line(fmt::format("[{}{}] at {}", task.handler ? "handler: " : "",
                                                 task.name, task.path)),
                      paint);
  }
  return lines;
}

// The version leaves out files that cannot change a run, so it counts before the commit.
bool has_project_changed(const state::RunState& older, const state::RunState& newer) {
  if (!newer.run().module.empty()) return false;  // its playbook is written anew for each run
  const std::string& before = older.project().version;
  const std::string& after = newer.project().version;
  if (!before.empty() && !after.empty()) return before != after;
  return older.run().commit != newer.run().commit;
}

std::string run_line(std::string_view label, const state::RunState& state) {
  const auto& run = state.run();
  return base::one_line(fmt::format("{} {} by {} at {}: {}{}, exit {}", label, run.id, run.user,
                                    local_time(run.unix_ms), run.playbook,
                                    run.check ? " (check)" : "", state.exit_status())) +
         '\n';
}

}  // namespace

std::string comparison(const state::RunState& older, const state::RunState& newer,
                       base::Paint paint) {
  std::unordered_map<std::string_view, events::HostState> before;
  for (events::HostId id = 0; id < older.hosts().size(); ++id) {
    before.emplace(older.name(id), older.hosts()[id].state);
  }
  using Groups = std::map<std::string, std::vector<std::string>>;
  Groups broken;
  Groups still;
  Groups mended;
  for (events::HostId id = 0; id < newer.hosts().size(); ++id) {
    const auto found = before.find(newer.name(id));
    if (found == before.end()) continue;
    const auto& host = newer.hosts()[id];
    const auto was = found->second;
    // A host that no play selects does not count as fixed.
    if (succeeded(host.state) && (succeeded(was) || host.state == events::HostState::unmatched)) {
      continue;
    }
    auto text = paint(tone(host.state), name(host.state));
    if (const auto task = newer.stopped_at(host)) {
      text += fmt::format(" [{}]", base::one_line(newer.tasks()[*task].label()));
    }
    if (was != host.state) text += fmt::format(", was {}", name(was));
    (succeeded(was)          ? broken
     : succeeded(host.state) ? mended
                             : still)[text]
        .push_back(newer.name(id));
  }

  std::string parts;
  const auto part = [&](std::string_view title, const std::string& lines) {
    if (!lines.empty()) parts += fmt::format("\n{}\n{}", paint(base::Tone::strong, title), lines);
  };
  const auto lines_of = [&](const Groups& groups) {
    std::string lines;
    for (const auto& [text, hosts] : groups) lines += set_line(NodeSet(hosts), text, paint);
    return lines;
  };
  part("Newly failing", lines_of(broken));
  part("Still failing", lines_of(still));
  part("Mended", lines_of(mended));
  // After a check, the same changes are to be expected.
  const bool is_edited = has_project_changed(older, newer);
  if (!older.run().check) {
    part(is_edited ? "Changed in both runs"
                   : "Changed in both runs: not idempotent, or undone in between",
         repeated_changes(older, newer, paint));
  }
  const NodeSet old_hosts(older.run().targets);
  const NodeSet new_hosts(newer.run().targets);
  part("Not compared", set_line(old_hosts - new_hosts, "only in the first run", paint) +
                           set_line(new_hosts - old_hosts, "only in the second run", paint));
  return run_line("from", older) + run_line("to  ", newer) +
         (is_edited ? "The project changed between the two runs.\n" : "") +
         (parts.empty() ? "\nNo host failed in either run, and no change was repeated.\n" : parts);
}

}  // namespace clushible::report
