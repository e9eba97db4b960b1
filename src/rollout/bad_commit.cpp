#include "clushible/rollout/bad_commit.hpp"

#include "clushible/base/error.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/config/load.hpp"
#include "clushible/fleet/commits.hpp"
#include "clushible/journal/identity.hpp"
#include "clushible/project/git.hpp"
#include "clushible/selection/fleet.hpp"

namespace clushible::rollout {

std::optional<Fallback> last_good_commit(const config::Settings& settings) {
  const bool is_cron = settings.line.command.empty() && settings.runner.inquiry.module.empty() &&
                       journal::this_person(settings.cluster).unattended;
  if (!is_cron || settings.runner.check || settings.schedule.canary == 0 ||
      settings.project.transport != project::Transport::git) {
    return std::nullopt;
  }
  const auto records =
      selection::known_fleet(settings).records_of(selection::playbook_of(settings));
  const auto commit =
      project::Revision(settings.runner.project_dir, settings.project.git_ref).commit();
  const std::string why = why_bad(records, commit) != nullptr ? describe_bad(records, commit) : "";
  const std::string good = fleet_commit(records);
  if (good.empty() && !why.empty()) throw base::Error("{}", why);
  if (good.empty() || good == commit) return std::nullopt;
  // As a flag, so that `retry` repeats it.
  config::CommandLine line = settings.line;
  line.assignments.push_back(config::parse_command_line({"--git-ref=" + good}).assignments.at(0));
  return Fallback{config::load(line), why};
}

void report_bad_commit(const config::Settings& settings, Timeline& timeline) {
  const state::RunState& state = timeline.state();
  if (fleet::trials_of(state, 1).failed.order_ms == 0) return;
  fleet::FleetState fleet = selection::known_fleet_or_none(settings);
  fleet.add(state);
  const auto& records = fleet.records_of(selection::playbook_of(settings));
  if (why_bad(records, state.run().commit) == nullptr) return;
  timeline.event(
      {state.elapsed(), events::Notice{true, describe_bad(records, state.run().commit)}});
}

std::string bad_commit_of(const fleet::PlaybookKey& playbook,
                          const fleet::PlaybookRecords& records) {
  const auto is_current = [&](const std::string& commit, const std::string& ref) {
    try {
      const auto directory = std::filesystem::path(playbook.path).parent_path();
      return project::Revision(directory, ref).commit() == commit;
    } catch (const base::Error&) {
      return true;  // as for a user to whom git does not show the repository
    }
  };
  const auto latest = std::ranges::max_element(
      records.commits, {}, [](const auto& commit) { return commit.second.failed.order_ms; });
  if (latest == records.commits.end() || why_bad(records, latest->first) == nullptr ||
      !is_current(latest->first, latest->second.failed.ref)) {
    return {};
  }
  return describe_bad(records, latest->first);
}

}  // namespace clushible::rollout
