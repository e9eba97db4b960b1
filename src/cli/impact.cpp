// `clushible impact`: checks two commits, and shows what differs. Neither check is recorded.
#include "clushible/report/impact.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/config/load.hpp"
#include "clushible/fleet/commits.hpp"
#include "clushible/project/git.hpp"
#include "clushible/report/formats.hpp"
#include "clushible/rollout/planning.hpp"
#include "clushible/rollout/post_run.hpp"
#include "clushible/rollout/reach.hpp"
#include "clushible/rollout/reporting.hpp"
#include "clushible/rollout/rollout.hpp"
#include "clushible/selection/fleet.hpp"
#include "clushible/sys/console.hpp"
#include "clushible/sys/file.hpp"

namespace clushible::cli {
namespace {

// A check of all targets, whatever the config file says of how to roll out.
config::Settings settings_for_checks(const config::Settings& given) {
  config::CommandLine line = given.line;
  line.operands.erase(line.operands.begin());
  if (!line.operands.empty()) config::take_playbook(line);
  const auto ours = config::parse_command_line({"--check", "--diff", "--transport=git"});
  line.assignments.insert(line.assignments.end(), ours.assignments.begin(), ours.assignments.end());
  config::Settings settings = config::load(line);
  if (const auto& inquiry = settings.runner.inquiry; !inquiry.module.empty() || inquiry.raw ||
                                                     !inquiry.listing.empty() || settings.dry_run ||
                                                     settings.partition_only) {
    throw base::Error("impact checks a playbook; leave out -m, --raw, --dry-run and the listings");
  }
  settings.runner.inquiry = {.compares = true};
  settings.rollout = {.skip_down = settings.rollout.skip_down,
                      .wait_for_hosts = settings.rollout.wait_for_hosts,
                      .tolerate_unreachable = settings.rollout.tolerate_unreachable};
  settings.locks.on_locked = locks::OnLocked::skip;
  settings.schedule.canary = 0;
  settings.schedule.max_failures.reset();
  settings.journal.is_kept = settings.engine.records_boots = settings.fail_on_change = false;
  settings.report.files.clear();
  settings.report.events.clear();
  // Standard input can be read only once.
  const selection::Patterns patterns = selection::read_patterns(settings.selection);
  settings.selection.targets = patterns.wanted;
  settings.selection.exclude = patterns.excluded;
  settings.selection.hostfiles.clear();
  return settings;
}

std::pair<project::Revision, project::Revision> commits_of(const config::Settings& settings,
                                                           const std::string& range) {
  const auto dots = range.find("..");
  const std::string ref = dots == std::string::npos ? range : range.substr(dots + 2);
  if (dots == 0 || ref.empty() || ref.starts_with('.')) {
    throw base::Error("'{}' is neither REF nor BASE..REF", range);
  }
  const project::Revision commit(settings.runner.project_dir, ref);
  const std::string base = dots != std::string::npos
                               ? range.substr(0, dots)
                               : fleet_commit(selection::known_fleet(settings).records_of(
                                     selection::playbook_of(settings)));
  if (base.empty()) {
    throw base::Error("no run has recorded which commit the fleet has; write BASE..{}", ref);
  }
  return {project::Revision(settings.runner.project_dir, base), commit};
}

std::vector<std::string> comments_wanted(const config::Settings& given) {
  const auto files = config::load_flags(given.line).report.files;
  for (const std::string& file : files) {
    if (!base::lower_case(file).ends_with(".md")) {
      throw base::Error("impact writes Markdown; end the report '{}' in .md", file);
    }
    report::check_writable(file);
  }
  return files;
}

void check_commit(config::Settings settings, const project::Revision& revision,
                  const rollout::Narrowing& narrow, report::Check& check) {
  settings.project.git_ref = revision.commit();
  rollout::Observer observer(settings);
  observer.timeline.listen([&](const events::Event& event) { check.add(event); });
  try {
    if (!rollout::roll_out(settings, observer, {{}, std::time(nullptr)}, nullptr, narrow)) return;
  } catch (const base::Error& error) {
    throw base::Error("commit {:.12}: {}", revision.commit(), error.what());
  } catch (const selection::NoKnownTarget&) {
    return;
  }
  observer.meter.suspend();
  rollout::audit_run(settings, observer.timeline);
  if (const int signal = check.state().signal()) throw engine::Interrupted{signal};
}

std::vector<events::HostId> hosts_among(const schedule::Job& job, const nodeset::NodeSet& names) {
  std::vector<events::HostId> hosts = job.hosts;
  std::erase_if(hosts, [&](events::HostId host) { return !names.contains(job.targets[host]); });
  return hosts;
}

report::Impact compare_commits(config::Settings settings, const project::Revision& base,
                               const project::Revision& commit) {
  rollout::Change change{commit.changed_since(base), [&](const auto& texts) {
                           return commit.mentions(texts) || base.mentions(texts);
                         }};
  std::set<std::string> vaults;
  for (const project::Revision* revision : {&base, &commit}) {
    std::ranges::move(revision->link_targets(), std::back_inserter(change.linked));
    std::ranges::move(revision->vaults(), std::inserter(vaults, vaults.end()));
  }
  settings.runner.inquiry.vaults.assign(vaults.begin(), vaults.end());

  std::optional<nodeset::NodeSet> reached;
  std::vector<std::string> spared;
  const rollout::Narrowing to_reached = [&](rollout::Preparation&, const schedule::Job& job) {
    return reached ? std::optional(hosts_among(job, *reached)) : std::nullopt;
  };
  const auto find_reached = [&](rollout::Preparation& preparation, const schedule::Job& job) {
    engine::Engine& engine = preparation.engine();
    if (const auto hosts = hosts_reached(change, preparation.survey(), job.targets,
                                         engine.inventory(), engine.project().listing)) {
      reached.emplace(*hosts);
      spared = (nodeset::NodeSet(preparation.start(job).targets) - *reached).names();
    }
    return to_reached(preparation, job);
  };
  report::Check before, after;
  check_commit(settings, commit, find_reached, after);
  settings.selection.drops_unknown = true;
  std::string remarks;
  try {
    if (after.state().started()) check_commit(settings, base, to_reached, before);
  } catch (const base::Error& error) {
    sys::warn(error.what());
    remarks = "; the first commit cannot be checked, so drift shows too";
  }
  if (const std::size_t lacking = commit.lacks_of(base); lacking > 0) {
    remarks += fmt::format("; the second lacks {} of the first, whose work shows as undone",
                           base::counted(lacking, "commit"));
  }
  report::Impact impact = report::impact_of(before, after, spared);
  impact.summary += remarks;
  return impact;
}

}  // namespace

int show_impact(const config::Settings& given) {
  if (given.line.operands.empty()) throw base::Error("name a commit: clushible impact [BASE..]REF");
  const auto comments = comments_wanted(given);
  const config::Settings settings = settings_for_checks(given);
  const auto [base, commit] = commits_of(settings, given.line.operands.front());
  const auto range = fmt::format("{:.12}..{:.12}", base.commit(), commit.commit());
  const auto comment = [&](const report::Impact& impact) {
    for (const auto& file : comments) sys::write_file(file, report::impact_markdown(impact, range));
  };
  report::Impact impact;
  try {
    impact = compare_commits(settings, base, commit);
  } catch (const base::Error&) {
    // Or an earlier comment would be posted. Ansible's message can quote any file.
    comment({.summary = "The commit could not be checked; the output of `impact` says why"});
    throw;
  }
  comment(impact);
  const int status = impact.breaks                            ? 2
                     : impact.is_incomplete                   ? 3
                     : impact.changes && given.fail_on_change ? 5
                                                              : 0;
  if (status != 0 || !given.report.quiet) {
    sys::print(report::impact_text(impact, range, rollout::paint_for(settings, STDOUT_FILENO)));
  }
  return status;
}

}  // namespace clushible::cli
