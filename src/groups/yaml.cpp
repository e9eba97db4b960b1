// yaml-cpp leaves merge keys, repeated keys and the size of aliases to its caller.
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "clushible/base/decode.hpp"
#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/groups/formats.hpp"

namespace clushible::groups {
namespace {

constexpr int deepest_yaml = 32;

// YAML forbids tabs in indentation, and yaml-cpp would ignore a second document.
std::string tidy_yaml(std::string_view text, const std::string& name) {
  std::string tidy;
  std::set<char> indents;
  bool has_content = false;
  bool ended = false;
  std::size_t number = 0;
  for (const auto line : base::split(text, '\n')) {
    ++number;
    const auto content = base::trim(line);
    const auto indent = line.substr(0, content.empty() ? 0 : content.data() - line.data());
    const bool marker = line.starts_with("---") || line.starts_with("...");
    if (marker) {
      ended = has_content;
    } else if (!content.empty() && content[0] != '#' && line[0] != '%') {
      if (ended) throw base::Error("{}:{}: a second YAML document; join the two", name, number);
      has_content = true;
      indents.insert(indent.begin(), indent.end());
      if (indents.size() > 1) {
        throw base::Error("{}:{}: tabs and spaces both indent, so the depth is unclear; use spaces",
                          name, number);
      }
    }
    tidy.append(indent.size(), ' ').append(content).append("\n");
  }
  return tidy;
}

class YamlReader {
 public:
  YamlReader(const std::string& name, std::size_t size)
      : name_(name),
        entries_left_(size + yaml_alias_entries),
        bytes_left_(size + yaml_alias_bytes) {}

  YamlGroups read(const YAML::Node& root) && {
    for (const auto& [source, groups] : pairs(root, "'source:', with its groups below it", 0)) {
      Table table;
      for (const auto& [group, value] : pairs(groups, "'group: node sets' under a source", 0)) {
        std::string text;
        append_members(value, text, 0);
        table[group] = members_of(text);
      }
      result_.sources.emplace_back(source, std::move(table));
    }
    return std::move(result_);
  }

 private:
  // Assigning to a YAML::Node would change the document, so these are only ever constructed.
  using Pairs = std::vector<std::pair<std::string, YAML::Node>>;

  std::string place(const YAML::Node& node) const {
    return fmt::format("{}:{}", name_, node.Mark().line + 1);
  }

  void spend(const YAML::Node& node, int depth) {
    const std::size_t bytes = node.IsScalar() ? node.Scalar().size() : 0;
    if (depth > deepest_yaml) {
      throw base::Error("{}: nested deeper than the limit of {}, or an alias holds itself",
                        place(node), deepest_yaml);
    }
    if (entries_left_-- == 0 || bytes > bytes_left_) {
      throw base::Error("{}: its aliases add more than the limit of {} entries or {} bytes", name_,
                        yaml_alias_entries, yaml_alias_bytes);
    }
    bytes_left_ -= bytes;
  }

  // A map's own keys, of which the last of a name counts, and then those that it merges in.
  Pairs pairs(const YAML::Node& map, std::string_view expected, int depth) {
    spend(map, depth);
    if (map.IsNull()) return {};
    if (!map.IsMap()) throw base::Error("{}: expected {}", place(map), expected);
    Pairs found;
    std::map<std::string, std::size_t> places;
    std::vector<YAML::Node> merged;
    for (const auto& entry : map) {
      spend(entry.first, depth);
      if (!entry.first.IsScalar()) {
        throw base::Error("{}: expected a name; put it in quotes", place(entry.first));
      }
      const auto& key = entry.first.Scalar();
      if (key == "<<" && entry.second.IsSequence()) {
        for (const auto& item : entry.second) merged.push_back(item);
      } else if (key == "<<") {
        merged.push_back(entry.second);
      } else if (const auto [at, is_new] = places.try_emplace(key, found.size()); is_new) {
        found.emplace_back(key, entry.second);
      } else {
        found[at->second].second.reset(entry.second);
        if (depth == 0) {
          result_.warnings.push_back(
              fmt::format("{}: '{}' stands twice; the last one counts", place(entry.first), key));
        }
      }
    }
    for (const auto& other : merged) {
      for (const auto& entry : pairs(other, "a map after '<<'", depth + 1)) {
        if (places.try_emplace(entry.first).second) found.push_back(entry);
      }
    }
    return found;
  }

  void append_members(const YAML::Node& value, std::string& text, int depth) {
    spend(value, depth);
    if (value.IsMap()) {
      throw base::Error("{}: expected node sets or a list of them, not a map", place(value));
    }
    // `!n1` and `!@gpu` without quotes are tags, and the exclusion would be lost.
    if (value.Tag().size() > 1 && value.Tag()[0] == '!') {
      throw base::Error("{}: YAML reads '{}' as a tag; put the node set in quotes", place(value),
                        value.Tag());
    }
    if (value.IsScalar()) text.append(value.Scalar()).append("\n");
    if (!value.IsSequence()) return;
    for (const auto& item : value) append_members(item, text, depth + 1);
  }

  const std::string& name_;
  std::size_t entries_left_, bytes_left_;
  YamlGroups result_;
};

}  // namespace

YamlGroups read_yaml_groups(std::string_view bytes, const std::string& name) {
  const auto text = tidy_yaml(base::plain_spaces(base::decode_text(bytes, name)), name);
  try {
    return YamlReader(name, text.size()).read(YAML::Load(text));
  } catch (const YAML::Exception& error) {
    auto problem = error.msg;
    // yaml-cpp 0.7 reports its limit on nesting with this message.
    if (problem == YAML::ErrorMsg::BAD_FILE) problem = "it is nested deeper than the limit";
    const auto at = static_cast<std::size_t>(error.mark.pos);
    if (at < text.size() && text[at] == '@') problem = "put what starts with '@' in quotes";
    throw base::Error("{}:{}: this is not valid YAML: {}", name, error.mark.line + 1, problem);
  }
}

}  // namespace clushible::groups
