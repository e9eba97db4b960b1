// How the settings shape a report, the same for a run and for its replay.
#pragma once

#include <string>
#include <vector>

#include "clushible/config/settings.hpp"
#include "clushible/journal/fleet_store.hpp"
#include "clushible/report/text.hpp"

namespace clushible::rollout {

// Standard error, if standard output is for the events or for Ansible's callbacks.
int report_descriptor(const config::Settings& settings);
base::Paint paint_for(const config::Settings& settings, int fd);
report::Layout layout_for(const config::Settings& settings, int fd);
report::Context context_for(const config::Settings& settings);

// Writes each --report file, and returns the errors of those that it could not. The fleet's state
// is read if it is needed and not given.
std::vector<std::string> write_reports(const config::Settings& settings,
                                       const state::RunState& state, report::Context context,
                                       const journal::KnownFleet* fleet = nullptr);

}  // namespace clushible::rollout
