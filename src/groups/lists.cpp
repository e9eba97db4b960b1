#include <algorithm>

#include "clushible/base/decode.hpp"
#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/groups/formats.hpp"

namespace clushible::groups {
namespace {

// Calls `visit` with each line that has more than a comment, and names the line in its errors.
template <typename Visit>
void for_each_entry(std::string_view bytes, const std::string& name, Visit visit) {
  const auto text = base::plain_spaces(base::decode_text(bytes, name));
  std::size_t number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const auto line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    ++number;
    try {
      if (const auto entry = base::trim(line.substr(0, line.find('#'))); !entry.empty()) {
        visit(entry);
      }
    } catch (const base::Error& error) {
      throw base::Error("{}:{}: {}", name, number, error.what());
    }
  }
}

std::string_view without_last_comma(std::string_view entry) {
  return entry.ends_with(',') ? base::trim(entry.substr(0, entry.size() - 1)) : entry;
}

}  // namespace

std::vector<std::string> read_host_list(std::string_view bytes, const std::string& name) {
  std::vector<std::string> patterns;
  // A name a line is the usual form. A file of blank lines must not cost more than one of names.
  patterns.reserve(std::min<std::size_t>(std::ranges::count(bytes, '\n') + 1, bytes.size() / 4));
  for_each_entry(bytes, name, [&](std::string_view entry) {
    nodeset::check_syntax(patterns.emplace_back(without_last_comma(entry)));
  });
  return patterns;
}

Table read_flat_groups(std::string_view bytes, const std::string& name) {
  std::map<std::string, std::string> texts;
  for_each_entry(bytes, name, [&](std::string_view entry) {
    const auto colon = entry.find(':');
    if (colon == std::string_view::npos) {
      throw base::Error("expected 'group: node sets', not '{}'", entry.substr(0, 60));
    }
    auto& text = texts[std::string(base::trim(entry.substr(0, colon)))];
    text.append(without_last_comma(entry.substr(colon + 1))).append("\n");
  });
  Table table;
  for (const auto& [group, text] : texts) table[group] = members_of(text);
  return table;
}

}  // namespace clushible::groups
