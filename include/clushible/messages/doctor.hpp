// The results of the checks that a runner makes for `clushible doctor`.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace clushible::messages {

struct Ping {
  std::string outcome;  // ok, unreachable or failed
  std::string message;
};

struct DoctorChecks {
  // A digest of each file and directory that the playbook uses, by path.
  std::map<std::string, std::string> digests;
  std::vector<std::string> unreadable;
  std::vector<std::string> opened_vaults, closed_vaults;  // files
  std::map<std::string, Ping> pings;                      // by target
  std::uint32_t forks = 0;
};

}  // namespace clushible::messages
