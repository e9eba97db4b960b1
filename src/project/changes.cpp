#include "clushible/project/changes.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "clushible/base/text.hpp"
#include "clushible/events/event.hpp"

namespace clushible::project {
namespace {

std::string_view path_of(std::string_view line) {
  return line.substr(line.find(' ') + 1);
}

bool is_learnt(std::string_view line) {
  return line.starts_with(events::FilesRead::is_learnt);
}

std::set<std::string> differing_paths(std::string_view one, std::string_view other) {
  std::map<std::string_view, int> balance;
  for (const auto line : base::split(one, '\n')) ++balance[line];
  for (const auto line : base::split(other, '\n')) --balance[line];
  std::set<std::string> paths;
  for (const auto& [line, count] : balance) {
    if (count != 0) paths.emplace(path_of(line));
  }
  return paths;
}

}  // namespace

std::vector<std::string> describe_changes(std::string_view before, std::string_view after) {
  auto old_paths = differing_paths(before, "");
  auto new_paths = differing_paths(after, "");
  // A learnt file has a line only while it differs from how it was first read.
  for (const std::string_view listing : {before, after}) {
    for (const auto line : base::split(listing, '\n')) {
      if (is_learnt(line)) new_paths.insert(*old_paths.emplace(path_of(line)).first);
    }
  }
  std::vector<std::string> changes;
  for (const std::string& path : differing_paths(before, after)) {
    const char* how = !old_paths.contains(path)  ? "new"
                      : new_paths.contains(path) ? "edited"
                                                 : "gone";
    changes.push_back(fmt::format("{} ({})", path, how));
  }
  return changes;
}

}  // namespace clushible::project
