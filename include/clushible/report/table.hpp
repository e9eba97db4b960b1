// Rows of text in aligned columns.
#pragma once

#include <string>
#include <vector>

namespace clushible::report {

using Row = std::vector<std::string>;  // of printable, perhaps painted cells

// The first row is the heading. A column that has nothing below its heading is left out.
std::string table(const std::vector<Row>& rows);

}  // namespace clushible::report
