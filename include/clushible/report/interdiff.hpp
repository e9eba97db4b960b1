// What one diff has beyond another of the same files.
#pragma once

#include <string>
#include <string_view>

namespace clushible::report {

// Both are unified diffs from what a host has now. The result leads from the first's files to the
// second's, without line numbers where they have a file in common. It is empty if they agree.
std::string interdiff(std::string_view first, std::string_view second);

}  // namespace clushible::report
