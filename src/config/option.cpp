#include "clushible/base/text.hpp"
#include "clushible/config/table.hpp"

namespace clushible::config {

std::string_view Option::argument() const {
  const auto last = base::split(usage, ' ').back();
  return last.starts_with('-') || last.starts_with('(') ? "" : last;
}

std::vector<std::string> Option::flags(bool after_dashes) const {
  std::vector<std::string> found;
  if (after_dashes && !is(ansible)) return found;
  for (const auto word : base::split(usage, ' ')) {
    if (word.starts_with('-')) found.emplace_back(word);
    if (word.starts_with('(') && after_dashes) found.emplace_back(word.substr(1, word.size() - 2));
  }
  return found;
}

std::string Option::long_flag() const {
  for (const auto& name : flags(is(ansible))) {
    if (name.starts_with("--")) return name;
  }
  return {};
}

}  // namespace clushible::config
