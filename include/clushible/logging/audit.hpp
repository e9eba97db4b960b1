// The one line that each run leaves in syslog, also when it is refused.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "clushible/logging/options.hpp"

namespace clushible::logging {

using AuditFields = std::vector<std::pair<std::string, std::string>>;

// `key=value key="two words"`, without empty values. A long value is cut, so that no field pushes
// another out of a syslog message, and no value can start a line or a field of its own.
std::string audit_line(const AuditFields& fields);

// Returns what went wrong, if anything. A machine without syslog is not a fault, unless a socket
// was named in the options.
std::optional<std::string> send_to_syslog(const Options& options, bool success,
                                          const std::string& line);

}  // namespace clushible::logging
