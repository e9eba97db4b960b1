#include "clushible/report/table.hpp"

#include <algorithm>

#include "clushible/base/style.hpp"

namespace clushible::report {

std::string table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    auto& width = widths[column];
    for (std::size_t row = 1; row < rows.size(); ++row) {
      width = std::max(width, base::columns(rows[row][column]));
    }
    if (width > 0) width = std::max(width, base::columns(rows.front()[column])) + 2;
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] > 0) text += base::padded(row[column], widths[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace clushible::report
