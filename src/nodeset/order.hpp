// The order of names in a set and of numbers on an axis: shorter first, then by bytes. For numbers
// that is numeric order with each padding kept apart.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clushible::nodeset {

struct ShorterFirst {
  bool operator()(std::string_view left, std::string_view right) const {
    return left.size() != right.size() ? left.size() < right.size() : left < right;
  }
};

void sort_names(std::vector<std::string>& names);  // shorter first

constexpr bool is_padded(std::string_view number) {
  return number.size() > 1 && number.front() == '0';
}

}  // namespace clushible::nodeset
