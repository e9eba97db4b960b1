// Notices when a project on a shared file system was not the same for the whole run.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace clushible::project {

// What became of each file that differs between two listings, such as "site.yml (edited)".
std::vector<std::string> describe_changes(std::string_view before, std::string_view after);

class ProjectViews {
 public:
  // `listing` has a line for each file: its digest, a space and its path. A runner's first counts;
  // an empty one means that it could not tell. `*` is the digest of a file that has changed since
  // the run began.
  void add(const std::string& runner, const std::string& listing,
           const std::vector<std::string>& edited);

  const std::set<std::string>& edited() const { return edited_; }
  // Runners that differ from the majority.
  std::vector<std::string> differences() const;

 private:
  std::map<std::string, std::vector<std::string>> runners_by_view() const;

  std::map<std::string, std::vector<std::string>> runners_by_listing_;
  std::set<std::string> heard_, edited_, excused_;
};

}  // namespace clushible::project
