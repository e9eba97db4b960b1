// Text inside XML and HTML.
#pragma once

#include <string>
#include <string_view>

namespace clushible::report {

// Safe in an element and in a quoted attribute. What XML 1.0 cannot hold is spelled as `\xNN`.
std::string markup_escaped(std::string_view text);

}  // namespace clushible::report
