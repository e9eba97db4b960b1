// How one text differs from another, line by line.
#pragma once

#include <string>
#include <string_view>

namespace clushible::report {

// The hunks of a unified diff, without its two headers. Empty if the texts have the same lines.
std::string line_diff(std::string_view before, std::string_view after);

}  // namespace clushible::report
