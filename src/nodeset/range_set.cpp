// Sets of bare numbers, and the parts of a set that such numbers select.
#include <algorithm>
#include <cstdlib>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/nodeset/parse.hpp"
#include "clushible/nodeset/shaping.hpp"
#include "runs.hpp"

namespace clushible::nodeset {
namespace {

Numbers numbers_in(const NodeSet& set) {
  Numbers numbers(set.members().begin(), set.members().end());
  const auto rest = std::ranges::stable_partition(
      numbers, [](std::string_view number) { return number.starts_with('-'); });
  std::reverse(numbers.begin(), rest.begin());
  return numbers;
}

}  // namespace

NodeSet parse_range_set(std::string_view text) {
  if (base::trim(text).empty()) return {};
  if (text.find_first_not_of("0123456789,-/ \t") != std::string_view::npos) {
    throw base::Error("expected numbers and ranges such as 1,4-9,10-20/2, not '{}'",
                      text.substr(0, 60));
  }
  return parse(fmt::format("[{}]", text));
}

std::vector<std::string> in_numeric_order(const NodeSet& numbers) {
  const Numbers ordered = numbers_in(numbers);
  return {ordered.begin(), ordered.end()};
}

std::string fold_range_set(const NodeSet& numbers, std::size_t autostep) {
  return join_runs(numbers_in(numbers), autostep);
}

std::vector<NodeSet> contiguous_ranges(const NodeSet& numbers) {
  std::vector<NodeSet> parts;
  for (const Numbers& run : gapless_runs(numbers_in(numbers))) {
    parts.emplace_back(std::vector<std::string>(run.begin(), run.end()));
  }
  return parts;
}

std::vector<long> parse_positions(std::string_view range_set) {
  std::vector<long> positions;
  for (const std::string& number : parse_range_set(range_set).members()) {
    positions.push_back(std::strtol(number.c_str(), nullptr, 10));
  }
  return positions;
}

NodeSet slice(const std::vector<std::string>& names, const std::vector<long>& positions) {
  const long size = std::ssize(names);
  std::vector<std::string> kept;
  for (const long position : positions) {
    const long place = position < 0 ? size + position : position;
    if (place >= 0 && place < size) kept.push_back(names[place]);
  }
  return NodeSet(std::move(kept));
}

std::vector<NodeSet> split(const std::vector<std::string>& names, std::size_t parts) {
  std::vector<NodeSet> result;
  auto next = names.begin();
  for (auto left = static_cast<long>(std::min(parts, names.size())); left > 0; --left) {
    const long size = (names.end() - next + left - 1) / left;
    result.emplace_back(std::vector(next, next + size));
    next += size;
  }
  return result;
}

}  // namespace clushible::nodeset
