// The commands that look across runs: `runs`, `history` and `compare`.
#include "clushible/journal/history.hpp"

#include <unistd.h>

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/journal/reader.hpp"
#include "clushible/journal/summary.hpp"
#include "clushible/report/comparison.hpp"
#include "clushible/report/entries.hpp"
#include "clushible/report/table.hpp"
#include "clushible/rollout/reporting.hpp"
#include "clushible/selection/recorded.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::cli {
namespace {

// Prints a row for each run that `cells` has any for, the newest first, and says whether it did.
bool print_runs(const config::Settings& settings, journal::Depth depth, const report::Row& heading,
                auto&& cells) {
  constexpr std::size_t screenful = 20;
  const auto most = settings.view.last > 0         ? settings.view.last
                    : ::isatty(STDOUT_FILENO) != 0 ? screenful
                                                   : SIZE_MAX;
  std::vector<report::Row> rows{{"RUN", "STARTED", "BY", "CLUSTER", "PLAYBOOK"}};
  rows[0].insert(rows[0].end(), heading.begin(), heading.end());
  bool more = false;
  for (const auto& path : journal::Store(settings.journal).journals()) {
    more = rows.size() > most;
    if (more) break;
    try {
      const auto summary = journal::summarize(path, depth);
      const auto& run = summary.run;
      if (!selection::is_listed(settings, run)) continue;
      const report::Row rest = cells(summary);
      if (rest.empty()) continue;
      auto& row = rows.emplace_back(report::Row{
          base::one_line(path.stem().string()), report::local_time(run.unix_ms).substr(0, 16),
          base::one_line(run.user) + (run.unattended ? " (cron)" : ""), base::one_line(run.cluster),
          base::one_line(run.playbook) + (run.check ? " (check)" : "")});
      row.insert(row.end(), rest.begin(), rest.end());
    } catch (const base::Error& error) {
      sys::warn(error.what());
    }
  }
  if (rows.size() > 1) sys::print(report::table(rows));
  if (more && settings.view.last == 0) sys::say("there are older runs; give --last N");
  return rows.size() > 1;
}

}  // namespace

int list_runs(const config::Settings& settings) {
  const auto paint = rollout::paint_for(settings, STDOUT_FILENO);
  const auto cells = [&](const journal::Summary& run) {
    std::string hosts;
    for (const auto state : events::all_states) {
      const auto count = run.counts[index(state)];
      const bool undecided =
          state == events::HostState::lost || state == events::HostState::not_run;
      if (count == 0 || (run.live && undecided)) continue;
      hosts += (hosts.empty() ? "" : ", ") +
               paint(tone(state), fmt::format("{} {}", count, name(state)));
    }
    return report::Row{base::format_duration(base::Millis{run.milliseconds}),
                       run.live    ? "running"
                       : run.ended ? std::to_string(run.exit)
                                   : "died",
                       hosts};
  };
  if (!print_runs(settings, journal::Depth::run, {"TOOK", "EXIT", "HOSTS"}, cells)) {
    sys::say(fmt::format("there are no runs{} in '{}'",
                         settings.journal.by.empty() ? "" : " by " + settings.journal.by,
                         journal::state_directory(settings.journal).string()));
  }
  return 0;
}

int host_history(const config::Settings& settings) {
  if (settings.line.operands.empty()) throw base::Error("name a host: clushible history HOST");
  const auto& wanted = settings.line.operands[0];
  const auto paint = rollout::paint_for(settings, STDOUT_FILENO);
  const auto cells = [&](const journal::Summary& run) -> report::Row {
    const auto host = std::ranges::find(run.hosts, wanted, &journal::HostSummary::name);
    if (host == run.hosts.end()) return {};
    if (run.live) return {"", "running", "", ""};
    return {base::format_duration(base::Millis{host->milliseconds}),
            paint(tone(host->state), name(host->state)), std::to_string(host->changed),
            base::one_line(host->cause)};
  };
  if (!print_runs(settings, journal::Depth::hosts, {"TOOK", "STATE", "CHANGED", "CAUSE"}, cells)) {
    throw base::Error("no run in '{}' has the host '{}'",
                      journal::state_directory(settings.journal).string(), wanted);
  }
  return 0;
}

int compare_runs(const config::Settings& settings) {
  const auto& operands = settings.line.operands;
  if (operands.size() > 2) throw base::Error("give at most two runs: clushible compare OLD NEW");
  const auto load = [](const std::filesystem::path& path) {
    auto run = journal::replay(path);
    if (run.live) throw base::Error("run {} is still in progress", run.state.run().id);
    return std::move(run.state);
  };
  const auto newer = load(selection::find_run(settings, operands.empty() ? "" : operands.back()));
  const auto older = operands.size() == 2
                         ? selection::find_run(settings, operands[0])
                         : journal::previous_run(journal::Store(settings.journal), newer.run());
  if (!older) {
    throw base::Error("no run of '{}' comes before {}; name two: clushible compare OLD NEW",
                      newer.run().playbook, newer.run().id);
  }
  sys::print(report::comparison(load(*older), newer, rollout::paint_for(settings, STDOUT_FILENO)));
  return 0;
}

}  // namespace clushible::cli
