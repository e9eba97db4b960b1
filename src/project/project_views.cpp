#include "clushible/project/project_views.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "clushible/base/text.hpp"
#include "clushible/nodeset/nodeset.hpp"

namespace clushible::project {
namespace {

std::set<std::string> differing_paths(std::string_view one, std::string_view other) {
  std::map<std::string_view, int> balance;
  for (const auto line : base::split(one, '\n')) ++balance[line];
  for (const auto line : base::split(other, '\n')) --balance[line];
  std::set<std::string> paths;
  for (const auto& [line, count] : balance) {
    if (count != 0) paths.emplace(line.substr(line.find(' ') + 1));
  }
  return paths;
}

}  // namespace

std::vector<std::string> describe_changes(std::string_view before, std::string_view after) {
  const auto old_paths = differing_paths(before, "");
  const auto new_paths = differing_paths(after, "");
  std::vector<std::string> changes;
  for (const std::string& path : differing_paths(before, after)) {
    const char* how = !old_paths.contains(path)  ? "new"
                      : new_paths.contains(path) ? "edited"
                                                 : "gone";
    changes.push_back(fmt::format("{} ({})", path, how));
  }
  return changes;
}

void ProjectViews::add(const std::string& runner, const std::string& listing,
                       const std::vector<std::string>& edited) {
  if (!listing.empty() && heard_.insert(runner).second) {
    runners_by_listing_[listing].push_back(runner);
  }
  edited_.insert(edited.begin(), edited.end());
}

std::vector<std::string> ProjectViews::warnings() const {
  std::vector<std::string> found;
  const auto usual = std::ranges::max_element(runners_by_listing_, {},
                                              [](const auto& view) { return view.second.size(); });
  for (const auto& [listing, runners] : runners_by_listing_) {
    if (listing == usual->first) continue;
    std::vector<std::string> paths;
    std::ranges::set_difference(differing_paths(listing, usual->first), edited_,
                                std::back_inserter(paths));
    if (paths.empty()) continue;
    found.push_back(fmt::format("{} {} other project files than {}: {}; check the mount there",
                                nodeset::fold(runners), runners.size() == 1 ? "sees" : "see",
                                nodeset::fold(usual->second), base::some_of(paths)));
  }
  if (!edited_.empty()) {
    found.push_back(fmt::format(
        "project files were edited during the run: {}; hosts may have got either version",
        base::some_of({edited_.begin(), edited_.end()})));
  }
  return found;
}

}  // namespace clushible::project
