// What a runner finds out for `clushible doctor`.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace clushible::model {

struct Ping {
  std::string outcome;  // ok, unreachable or failed
  std::string message;
};

struct Examination {
  // A digest of each file and directory that the playbook rests on, by path.
  std::map<std::string, std::string> digests;
  std::vector<std::string> unreadable;
  std::vector<std::string> opened_vaults, closed_vaults;  // files
  std::map<std::string, Ping> pings;                      // by target
  std::uint32_t forks = 0;
};

}  // namespace clushible::model
