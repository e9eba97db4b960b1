#include "clushible/project/project_views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "clushible/base/text.hpp"
#include "clushible/events/event.hpp"
#include "clushible/nodeset/nodeset.hpp"

namespace clushible::project {
namespace {

constexpr std::string_view has_changed = "* ";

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

void ProjectViews::add(const std::string& runner, const std::string& listing,
                       const std::vector<std::string>& edited) {
  if (!listing.empty() && heard_.insert(runner).second) {
    runners_by_listing_[listing].push_back(runner);
  }
  edited_.insert(edited.begin(), edited.end());
  excused_.insert(edited.begin(), edited.end());
  for (const auto line : base::split(listing, '\n')) {
    if (line.starts_with(has_changed)) excused_.emplace(path_of(line));
  }
}

// A runner that had no need of a learnt file is taken to see it as most others do.
std::map<std::string, std::vector<std::string>> ProjectViews::runners_by_view() const {
  std::map<std::string_view, std::map<std::string_view, std::size_t>> votes;
  for (const auto& [listing, runners] : runners_by_listing_) {
    for (const auto line : base::split(listing, '\n')) {
      if (is_learnt(line)) votes[path_of(line)][line] += runners.size();
    }
  }
  std::map<std::string, std::vector<std::string>> views;
  for (const auto& [listing, runners] : runners_by_listing_) {
    std::map<std::string_view, std::string_view> lines;
    for (const auto line : base::split(listing, '\n')) lines.emplace(path_of(line), line);
    for (const auto& [path, counts] : votes) {
      const auto count = [](const auto& vote) { return vote.second; };
      lines.emplace(path, std::ranges::max_element(counts, {}, count)->first);
    }
    auto& alike = views[fmt::format("{}", fmt::join(std::views::values(lines), "\n"))];
    alike.insert(alike.end(), runners.begin(), runners.end());
  }
  return views;
}

std::vector<std::string> ProjectViews::differences() const {
  std::vector<std::string> found;
  const auto views = runners_by_view();
  const auto usual =
      std::ranges::max_element(views, {}, [](const auto& view) { return view.second.size(); });
  for (const auto& [listing, runners] : views) {
    if (listing == usual->first) continue;
    std::vector<std::string> paths;
    std::ranges::set_difference(differing_paths(listing, usual->first), excused_,
                                std::back_inserter(paths));
    if (paths.empty()) continue;
    found.push_back(fmt::format("{} {} other project files than {}: {}; check the mount there",
                                nodeset::fold(runners), runners.size() == 1 ? "sees" : "see",
                                nodeset::fold(usual->second), base::some_of(paths)));
  }
  return found;
}

}  // namespace clushible::project
