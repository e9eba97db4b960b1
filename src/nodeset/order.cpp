// Comparing and swapping strings is most of the cost of a plain sort. This one sorts integers that
// each hold eight bytes of a name, looks further only where those tie, and moves each name once.
#include "order.hpp"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cstdint>
#include <span>
#include <utility>

namespace clushible::nodeset {
namespace {

struct SortKey {
  std::uint64_t bytes;
  std::uint32_t size, place;

  __uint128_t rank() const { return __uint128_t{size} << 64 | bytes; }
};

// The names of `keys` are equal before `offset`.
void sort_keys(std::span<SortKey> keys, const std::vector<std::string>& names, std::size_t offset) {
  constexpr std::size_t step = sizeof(SortKey::bytes);
  constexpr std::size_t deepest = 8 * step;
  if (offset == deepest) {
    std::ranges::sort(
        keys, {}, [&](const SortKey& key) -> auto& { return names[key.place]; });
    return;
  }
  for (SortKey& key : keys) {
    const std::string& name = names[key.place];
    for (std::size_t at = offset; at < offset + step; ++at) {
      key.bytes = key.bytes << 8 | (at < name.size() ? static_cast<unsigned char>(name[at]) : 0);
    }
  }
  const auto before = [](const SortKey& left, const SortKey& right) {
    return left.rank() < right.rank();
  };
  boost::sort::pdqsort_branchless(keys.begin(), keys.end(), before);
  for (auto first = keys.begin(); first != keys.end();) {
    const auto end =
        std::find_if(first, keys.end(), [&](const SortKey& key) { return before(*first, key); });
    if (end - first > 1 && first->size > offset + step) {
      sort_keys({first, end}, names, offset + step);
    }
    first = end;
  }
}

}  // namespace

void sort_names(std::vector<std::string>& names) {
  std::vector<SortKey> keys(names.size());
  for (std::uint32_t place = 0; place < keys.size(); ++place) {
    keys[place] = {0, static_cast<std::uint32_t>(names[place].size()), place};
  }
  sort_keys(keys, names, 0);
  std::vector<std::string> sorted;
  sorted.reserve(names.size());
  for (const SortKey& key : keys) sorted.push_back(std::move(names[key.place]));
  names = std::move(sorted);
}

}  // namespace clushible::nodeset
