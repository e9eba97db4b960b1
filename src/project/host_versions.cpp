#include "clushible/project/host_versions.hpp"

#include <algorithm>
#include <unordered_set>

#include "clushible/base/digest.hpp"
#include "clushible/base/text.hpp"

namespace clushible::project {
namespace {

// The name of the file or folder just below `host_vars`; empty if the path has none.
std::string_view name_in_host_vars(std::string_view path) {
  const auto parts = base::split(path, '/');
  const auto folder = std::ranges::find(parts, "host_vars");
  return folder == parts.end() || folder + 1 == parts.end() ? std::string_view() : folder[1];
}

}  // namespace

HostVersions::HostVersions(std::string_view listing, const std::vector<std::string>& hosts) {
  const std::unordered_set<std::string_view> known(hosts.begin(), hosts.end());
  std::string rest;
  for (const std::string_view line : base::split(listing, '\n')) {
    std::string_view name = name_in_host_vars(line.substr(line.find(' ') + 1));
    for (const std::string_view ending : {".yml", ".yaml", ".json"}) {
      if (!known.contains(name) && name.ends_with(ending)) name.remove_suffix(ending.size());
    }
    (known.contains(name) ? lines_[std::string(name)] : rest).append(line).push_back('\n');
  }
  common_ = base::hex_digest(rest);
}

std::string HostVersions::own(const std::string& host) const {
  const auto found = lines_.find(host);
  return found == lines_.end() ? "" : base::hex_digest(found->second);
}

}  // namespace clushible::project
