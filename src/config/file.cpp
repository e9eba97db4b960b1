#include "file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <set>

#include "clushible/base/decode.hpp"
#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/config/table.hpp"
#include "clushible/sys/environment.hpp"
#include "clushible/sys/file.hpp"

namespace clushible::config {
namespace {

constexpr std::size_t largest_file = std::size_t{16} << 20;

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates) {
  const auto near = base::nearest(word, candidates);
  return near ? fmt::format("; did you mean '{}'?", *near) : "";
}

std::string scalar_text(const toml::node& node) {
  if (const auto* string = node.as_string()) return string->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* boolean = node.as_boolean()) return boolean->get() ? "true" : "false";
  throw base::Error("expected one string, number or boolean");
}

class FileReader {
 public:
  explicit FileReader(const std::filesystem::path& path)
      : path_(path), table_(option_table(scratch_)), rules_(rule_tables(scratch_)) {
    for (std::size_t i = 0; i < table_.size(); ++i) {
      for (const auto key : base::split(table_[i].keys, ' ')) {
        const auto dot = key.find('.');
        if (!key.empty()) {
          sections_[std::string(key.substr(0, dot))].emplace(key.substr(dot + 1), i);
        }
      }
    }
  }

  File read(const toml::table& root) && {
    for (const auto& [key, node] : root) {
      if (key == "cluster" && node.is_table()) {
        read_clusters(*node.as_table());
      } else {
        read_top(file_.general, std::string(key), node, false);
      }
    }
    if (problems_.empty()) return std::move(file_);
    std::vector<std::string> lines;
    for (const auto& [line, text] : problems_) lines.push_back(text);
    throw base::Error("{}", fmt::join(lines, "\n"));
  }

 private:
  std::string place(const toml::node& node) const {
    return fmt::format("{}:{}", path_.string(), node.source().begin.line);
  }

  void problem(const toml::node& node, const std::string& text) {
    problems_.emplace(node.source().begin.line, place(node) + ": " + text);
  }

  // The sections that have `key`, one for each option that it can mean.
  std::vector<std::string> homes_of(const std::string& key) const {
    std::vector<std::string> homes;
    std::set<std::size_t> seen;
    for (const auto& [section, keys] : sections_) {
      const auto found = keys.find(key);
      if (found != keys.end() && seen.insert(found->second).second) homes.push_back(section);
    }
    return homes;
  }

  std::vector<std::string> keys_of(const std::string& only_section) const {
    std::vector<std::string> names;
    for (const auto& [section, keys] : sections_) {
      if (!only_section.empty() && section != only_section) continue;
      for (const auto& [key, option] : keys) names.push_back(key);
    }
    return names;
  }

  void read_clusters(const toml::table& clusters) {
    constexpr std::string_view allowed =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    for (const auto& [name, node] : clusters) {
      if (!node.is_table() || name.empty() || name.str()[0] == '.' ||
          name.str().find_first_not_of(allowed) != std::string_view::npos) {
        problem(node, fmt::format("'{}' is no cluster; write [cluster.NAME], with letters, digits, "
                                  "'_' and '-' in NAME",
                                  name.str()));
        continue;
      }
      auto& layer = file_.clusters[std::string(name)];
      for (const auto& [key, value] : *node.as_table()) {
        read_top(layer, std::string(key), value, true);
      }
    }
  }

  // A cluster's table takes sections as the file does, and also their keys directly.
  void read_top(Layer& layer, const std::string& key, const toml::node& node, bool in_cluster) {
    const auto homes = homes_of(key);
    const auto rules = std::ranges::find(rules_, key, &Rules::name);
    if (rules != rules_.end()) {
      layer.rules[static_cast<std::size_t>(rules - rules_.begin())] = read_rules(*rules, node);
    } else if (node.is_table() && sections_.contains(key)) {
      for (const auto& [name, value] : *node.as_table()) {
        read_key(layer, key, std::string(name), value);
      }
    } else if (in_cluster && homes.size() == 1) {
      read_key(layer, homes[0], key, node);
    } else if (!homes.empty()) {
      problem(node, fmt::format("'{}' belongs under [{}]", key, fmt::join(homes, "] or [")));
    } else if (node.is_table() || node.is_array_of_tables()) {
      std::vector<std::string> names{"cluster"};
      for (const auto& known : rules_) names.emplace_back(known.name);
      for (const auto& [section, keys] : sections_) names.push_back(section);
      problem(node, sections_.contains(key)
                        ? fmt::format("write [{0}], not [[{0}]]", key)
                        : fmt::format("unknown section [{}]{}", key, suggestion(key, names)));
    } else {
      problem(node, fmt::format("unknown key '{}'{}", key, suggestion(key, keys_of(""))));
    }
  }

  void read_key(Layer& layer, const std::string& section, const std::string& key,
                const toml::node& node) {
    if (section == "core" && key == "debug") return;  // the Python clushible has it, to no effect
    const auto found = sections_[section].find(key);
    if (found == sections_[section].end()) {
      const auto homes = homes_of(key);
      problem(node, fmt::format("unknown key '{}' in [{}]{}", key, section,
                                homes.empty() ? suggestion(key, keys_of(section))
                                              : fmt::format("; it belongs under [{}]", homes[0])));
      return;
    }
    const auto& option = table_[found->second];
    try {
      Entry entry{found->second, values_of(option, node), place(node)};
      for (const auto& value : entry.values) option.field.set(value);
      if (option.key() == "clushible.cluster" && &layer != &file_.general) {
        throw base::Error("a cluster cannot choose another");
      }
      add(layer, std::move(entry));
    } catch (const base::Error& error) {
      problem(node, fmt::format("{}: {}", key, error.what()));
    }
  }

  // An option can stand twice, under an old and a new key. The later line wins.
  void add(Layer& layer, Entry entry) {
    const auto twin = std::ranges::find(layer.entries, entry.option, &Entry::option);
    if (twin == layer.entries.end()) {
      layer.entries.push_back(std::move(entry));
      return;
    }
    if (entry.values.empty() || entry.values == twin->values) return;
    const auto order = [](const Entry& one) { return std::pair(one.origin.size(), one.origin); };
    if (twin->values.empty() || order(*twin) < order(entry)) std::swap(*twin, entry);
    if (!entry.values.empty()) {
      file_.warnings.push_back(
          fmt::format("{}: ignored, since {} sets the same", entry.origin, twin->origin));
    }
  }

  std::vector<std::string> values_of(const Option& option, const toml::node& node) {
    const auto shape = option.field.shape;
    std::vector<std::string> values;
    if (node.is_array() && option.field.repeats()) {
      for (const auto& item : *node.as_array()) values.push_back(scalar_text(item));
    } else if (const auto word = scalar_text(node); word != "None" && !base::trim(word).empty()) {
      values = shape == Shape::words ? base::shell_split(word) : std::vector{word};
      if (node.is_boolean() && option.field.takes_argument()) {
        throw base::Error("expected {}, not {}", option.argument(), word);
      }
      if (node.is_string() && shape == Shape::flag) {
        option.field.set(word);
        file_.warnings.push_back(fmt::format("{}: \"{}\" is read as {}; write it without quotes",
                                             place(node), word, option.field.get()[0]));
      }
    }
    if (option.key() == "clushible.valid_targets" && values.size() > 1) {
      values = {fmt::format("{}", fmt::join(values, ","))};
    }
    if (shape == Shape::path || shape == Shape::paths) {
      const auto start = std::filesystem::absolute(path_).parent_path();
      for (auto& value : values) value = absolute_path(value, start);
    }
    return values;
  }

  Rows read_rules(const Rules& rules, const toml::node& node) {
    Rows found{.origin = place(node)};
    if (!node.is_array() || !(node.is_array_of_tables() || node.as_array()->empty())) {
      problem(node,
              fmt::format("write each rule as a [[{}]] table, with two brackets", rules.name));
      return found;
    }
    rules.resize(1);
    for (const auto& row : *node.as_array()) found.rows.push_back(read_row(rules, *row.as_table()));
    return found;
  }

  std::vector<Entry> read_row(const Rules& rules, const toml::table& row) {
    const auto keys = rules.keys(0);
    std::vector<std::string> names;
    std::vector<Entry> entries;
    for (const auto& option : keys) {
      names.emplace_back(option.key());
      const auto* node = row.get(option.key());
      try {
        entries.push_back({names.size() - 1, node == nullptr ? std::vector<std::string>{}
                                                             : values_of(option, *node)});
        for (const auto& value : entries.back().values) option.field.set(value);
        if (option.is(required) && entries.back().values.empty()) {
          problem(row, fmt::format("[[{}]] needs '{}'", rules.name, option.key()));
        }
      } catch (const base::Error& error) {
        problem(*node, fmt::format("{}: {}", option.key(), error.what()));
      }
    }
    for (const auto& [key, node] : row) {
      if (std::ranges::count(names, key.str()) != 0) continue;
      problem(node, fmt::format("unknown key '{}' in [[{}]]{}", key.str(), rules.name,
                                suggestion(key.str(), names)));
    }
    return entries;
  }

  const std::filesystem::path& path_;
  Settings scratch_;
  std::vector<Option> table_;
  std::vector<Rules> rules_;
  std::map<std::string, std::map<std::string, std::size_t>> sections_;
  std::multimap<std::size_t, std::string> problems_;  // by line
  File file_;
};

// toml++ limits the depth of values, but follows a dotted key until the stack ends.
void check_key_depth(std::string_view content, const std::filesystem::path& path) {
  constexpr std::size_t deepest_key = 1000;
  std::size_t number = 0;
  for (const auto line : base::split(content, '\n')) {
    ++number;
    std::size_t dots = 0;
    char quote = 0;
    for (const char c : line) {
      if (c == quote || (quote == 0 && (c == '"' || c == '\''))) quote = c == quote ? '\0' : c;
      if (quote == 0 && (c == '#' || c == ',')) break;
      if (quote == 0 && c == '.' && ++dots > deepest_key) {
        throw base::Error("{}:{}: a key is nested deeper than the limit of {}", path.string(),
                          number, deepest_key);
      }
    }
  }
}

}  // namespace

File read_config_file(const std::filesystem::path& path) {
  const auto content =
      base::plain_spaces(base::decode_text(sys::read_file(path, largest_file), path.string()));
  check_key_depth(content, path);
  try {
    return FileReader(path).read(toml::parse(content));
  } catch (const toml::parse_error& error) {
    const auto lines = base::split(content, '\n');
    const std::size_t line = error.source().begin.line;
    const bool curly =
        line - 1 < lines.size() && lines[line - 1].find("\xe2\x80") != std::string::npos;
    throw base::Error("{}:{}: this is not valid TOML: {}{}", path.string(), line,
                      error.description(), curly ? "; use plain quotes and dashes" : "");
  }
}

std::string absolute_path(const std::string& word, const std::filesystem::path& start) {
  const std::filesystem::path home = sys::variable("HOME");
  const auto whole = word.starts_with("~/") && !home.empty() ? home / word.substr(2) : start / word;
  // `..` stays, since it may follow a link.
  std::filesystem::path tidy;
  for (const auto& part : whole) {
    if (part != "." && !part.empty()) tidy /= part;
  }
  return tidy.string();
}

}  // namespace clushible::config
