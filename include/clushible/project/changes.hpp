// Compares two listings of a project. Each has a line for each file: its digest, a space, its path.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clushible::project {

// What became of each file that differs, such as "site.yml (edited)".
std::vector<std::string> describe_changes(std::string_view before, std::string_view after);

}  // namespace clushible::project
