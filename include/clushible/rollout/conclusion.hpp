// What follows a run's last event: the state of hosts, the reports, and the pruning of old runs.
#pragma once

#include "clushible/report/context.hpp"
#include "clushible/rollout/observer.hpp"

namespace clushible::rollout {

report::Context context_of(const config::Settings& settings, const Timeline& timeline);

// Returns the exit status. With `is_told`, the report is printed even if the run is quiet.
int conclude(const config::Settings& settings, Observer& observer, bool is_told = false);

// In place of a run, when --stale finds nothing to do: only Prometheus files are written, so that
// their age shows that cron is alive.
void conclude_idle(const config::Settings& settings, Observer& observer,
                   const events::RunStarted& start, const std::string& version);

}  // namespace clushible::rollout
