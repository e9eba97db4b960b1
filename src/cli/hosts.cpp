// `clushible hosts`: each host as the runs have left it, by playbook.
#include "clushible/report/hosts.hpp"

#include <unistd.h>

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/load.hpp"
#include "clushible/fleet/queries.hpp"
#include "clushible/journal/store.hpp"
#include "clushible/nodeset/parse.hpp"
#include "clushible/rollout/bad_commit.hpp"
#include "clushible/rollout/reporting.hpp"
#include "clushible/selection/fleet.hpp"
#include "clushible/selection/recorded.hpp"
#include "clushible/selection/sources.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::cli {
namespace {

// A playbook that is not found from the project directory is looked for by the end of its path.
std::vector<report::HostListing> playbooks_shown(const config::Settings& settings,
                                                 const fleet::FleetState& fleet) {
  const std::string typed = config::load_flags(settings.line).runner.playbook;
  const auto exact = fleet::playbook_key(settings.cluster, settings.runner.project_dir, typed);
  std::vector<report::HostListing> listings;
  for (const auto& [playbook, records] : fleet.playbooks()) {
    const bool is_wanted = fleet.playbooks().contains(exact)
                               ? playbook == exact
                               : typed.empty() || playbook.path.ends_with("/" + typed);
    if (is_wanted && playbook.cluster == settings.cluster) listings.push_back({playbook, &records});
  }
  if (listings.empty() && !typed.empty()) {
    throw base::Error("no run of a playbook '{}' is recorded; name hosts with -w", typed);
  }
  return listings;
}

// A named host that no playbook has had is shown with each, as one that never ran.
void choose_hosts(const config::Settings& settings, std::vector<report::HostListing>& listings) {
  const report::View& view = settings.view;
  const auto states = selection::states_listed(view.states);
  auto resolver = selection::make_resolver(settings, false);
  const auto named = nodeset::parse_union(view.hosts, resolver);
  std::vector<std::string> unknown = named.members();
  for (const report::HostListing& listing : listings) {
    std::erase_if(unknown, [&](const auto& host) { return listing.records->hosts.contains(host); });
  }
  for (report::HostListing& listing : listings) {
    listing.behind = selection::hosts_behind_project(settings, listing.playbook, *listing.records);
    listing.bad_commit = rollout::bad_commit_of(listing.playbook, *listing.records);
    const auto why_stale =
        selection::staleness_by(*listing.records, view.stale.value_or(base::Millis::max()));
    const auto offer = [&](const std::string& host, const fleet::HostRecord& record) {
      const auto why = why_stale(record);
      if (why == fleet::Staleness::read) listing.outdated_readers.insert(host);
      if ((states.empty() || std::ranges::count(states, last_run(record).state) > 0) &&
          (!view.drifted || !drifted_tasks(record).empty()) &&
          (!view.stale || listing.behind.contains(host) || why)) {
        listing.hosts.push_back(host);
      }
    };
    for (const auto& [host, record] : listing.records->hosts) {
      if (view.hosts.empty() || named.contains(host)) offer(host, record);
    }
    for (const std::string& host : unknown) offer(host, {});
  }
  std::erase_if(listings, [](const auto& listing) { return listing.hosts.empty(); });
}

// Without a choice of hosts, also of those that no run has had.
std::vector<events::Hold> holds_shown(const config::Settings& settings,
                                      const std::vector<report::HostListing>& listings) {
  const report::View& view = settings.view;
  auto holds = selection::holds_now(settings);
  if (view.hosts.empty() && view.states.empty() && !view.drifted && !view.stale) return holds;
  std::set<std::string> shown;
  for (const auto& listing : listings) shown.insert(listing.hosts.begin(), listing.hosts.end());
  for (events::Hold& hold : holds) {
    std::erase_if(hold.hosts, [&](const std::string& host) { return !shown.contains(host); });
  }
  std::erase_if(holds, [](const events::Hold& hold) { return hold.hosts.empty(); });
  return holds;
}

std::string why_none(const config::Settings& settings, const fleet::FleetState& fleet) {
  const auto is_ours = [&](const auto& entry) { return entry.first.cluster == settings.cluster; };
  if (std::ranges::any_of(fleet.playbooks(), is_ours)) return "no host fits";
  return fmt::format("there are no runs in '{}'{}",
                     journal::state_directory(settings.journal).string(),
                     fleet.playbooks().empty() ? "" : " for this cluster; name one with --cluster");
}

}  // namespace

int list_hosts(const config::Settings& settings) {
  if (settings.view.bare && settings.view.json) {
    throw base::Error("--nodeset and --json are two forms of the answer; leave one out");
  }
  const fleet::FleetState fleet = selection::known_fleet(settings);
  auto listings = playbooks_shown(settings, fleet);
  choose_hosts(settings, listings);
  const auto holds = holds_shown(settings, listings);
  if (settings.view.json) {
    sys::print(report::hosts_json(listings, holds));
  } else if (settings.view.bare) {
    std::vector<std::string> hosts;
    for (auto& listing : listings) std::ranges::move(listing.hosts, std::back_inserter(hosts));
    sys::print(base::one_line(nodeset::fold(hosts)) + '\n');
  } else if (listings.empty() && holds.empty()) {
    sys::say(why_none(settings, fleet));
  } else {
    sys::print(report::hosts_text(listings, holds, rollout::paint_for(settings, STDOUT_FILENO)));
  }
  return 0;
}

}  // namespace clushible::cli
