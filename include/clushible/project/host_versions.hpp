// The project's version in two parts, so that an edit to one host's `host_vars` concerns that host.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace clushible::project {

class HostVersions {
 public:
  // `listing` has a line for each file: its digest, a space and its path.
  HostVersions(std::string_view listing, const std::vector<std::string>& hosts);

  // Of all files that are no host's own.
  const std::string& common() const { return common_; }
  // Empty for a host that has no files.
  std::string own(const std::string& host) const;

 private:
  std::string common_;
  std::map<std::string, std::string, std::less<>> lines_;  // by host
};

}  // namespace clushible::project
