// Hosts by what earlier runs have left on them: the source `fleet`, and the choices of `hosts`.
#pragma once

#include <functional>
#include <memory>
#include <set>

#include "clushible/fleet/queries.hpp"
#include "clushible/groups/source.hpp"
#include "clushible/locks/holds.hpp"
#include "clushible/project/last_seen.hpp"
#include "clushible/selection/options.hpp"

namespace clushible::selection {

// Warns of what had to be left out. Throws `base::Error` if the rest cannot be trusted.
fleet::FleetState known_fleet(const Records& where);

// For a run that can do without it.
fleet::FleetState known_fleet_or_none(const Records& where);

// Those that any run of this cluster has had.
nodeset::NodeSet recorded_hosts(const Records& where);

locks::Holds holds_of(const Records& where);
std::vector<events::Hold> holds_now(const Records& where);
nodeset::NodeSet held_hosts(const std::vector<events::Hold>& holds);

// Of the playbook that a run with these settings has.
fleet::PlaybookKey playbook_of(const config::Settings& settings);

// Why the records alone show that a host needs the playbook. Nothing is asked of the host or the
// project. `records` must outlive the function.
std::function<std::optional<fleet::Staleness>(const fleet::HostRecord&)> staleness_by(
    const fleet::PlaybookRecords& records, base::Millis max_age);

// Notes the project as a run has seen it, for the next function.
void note_project(const Records& where, const fleet::PlaybookKey& playbook,
                  const project::LastSeen& seen);

// The hosts whose last success was with other files than the project has now, as far as the last
// run and the files' times tell.
std::set<std::string> hosts_behind_project(const Records& where, const fleet::PlaybookKey& playbook,
                                           const fleet::PlaybookRecords& records);

// A host is in a group if that holds for any playbook of the cluster.
std::unique_ptr<groups::Source> fleet_source(const Sources& sources);

}  // namespace clushible::selection
