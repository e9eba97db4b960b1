// Hosts by what earlier runs have left on them: the source `fleet`, and the choices of `hosts`.
#pragma once

#include <memory>

#include "clushible/config/settings.hpp"
#include "clushible/fleet/fleet_state.hpp"
#include "clushible/groups/source.hpp"

namespace clushible::selection {

// Warns of what had to be left out. Throws `base::Error` if the rest cannot be trusted.
fleet::FleetState known_fleet(const config::Settings& settings);

// Whether the record alone shows that the host needs the playbook. Nothing is asked of the host or
// the project.
bool is_stale(const fleet::PlaybookRecords& records, const fleet::HostRecord& record,
              base::Millis max_age);

// A host is in a group if that holds for any playbook of the cluster. `settings` must outlive it.
std::unique_ptr<groups::Source> fleet_source(const config::Settings& settings);

}  // namespace clushible::selection
