// The project as the last run saw it, by which `hosts` can tell of changes without Ansible.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace clushible::project {

struct LastSeen {
  std::int64_t unix_ms = 0;
  std::string version, common;  // as `HostVersions` has them
  std::string directory;        // empty if the files did not run from there
  std::string listing;

  // Files outside the listing. Those count that exist in the directory.
  void add_files(const std::map<std::string, std::string>& digests);

  std::string text() const;
  // Without a version if the text is none of ours.
  static LastSeen from(std::string_view text);

  // The listing, with other digests for the files that have been written, made or removed since.
  // It is unchanged if this machine does not have the directory.
  std::string listing_now() const;
};

}  // namespace clushible::project
