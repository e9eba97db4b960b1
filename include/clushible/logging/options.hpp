// Where the log and the audit line go.
#pragma once

#include <string>

namespace clushible::logging {

struct Options {
  std::string syslog_socket;  // empty: $CLUSHIBLE_SYSLOG_SOCKET, or else /dev/log
  std::string file;           // empty: no log file
};

}  // namespace clushible::logging
