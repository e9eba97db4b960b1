// After a run: the audit line and --hook. A failure here is a warning, and changes no exit status.
#pragma once

#include <string_view>

#include "clushible/rollout/timeline.hpp"

namespace clushible::rollout {

// The audit line, to syslog and the log file. Each run gets one of these two.
void audit_run(const config::Settings& settings, const Timeline& timeline);
void audit_no_run(const config::Settings& settings, int status, std::string_view reason);

// Gives --hook the JSON report.
void call_hook(const config::Settings& settings, Timeline& timeline);

// Of `hold` and `release`.
void audit_hold(const config::Settings& settings, const std::string& hosts);

}  // namespace clushible::rollout
