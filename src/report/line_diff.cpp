#include "line_diff.hpp"

#include <dtl/dtl.hpp>
#include <sstream>

#include "clushible/base/text.hpp"

namespace clushible::report {

std::string line_diff(std::string_view before, std::string_view after) {
  dtl::Diff<std::string_view> diff(base::split(before, '\n'), base::split(after, '\n'));
  diff.compose();
  diff.composeUnifiedHunks();
  std::ostringstream hunks;
  diff.printUnifiedFormat<std::ostream>(hunks);
  return hunks.str();
}

}  // namespace clushible::report
