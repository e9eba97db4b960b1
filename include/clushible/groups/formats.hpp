// The files in which sites name hosts. Each reader takes the bytes as they were saved, and throws
// `base::Error` with `name` and the line.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/groups/source.hpp"

namespace clushible::groups {

struct IniValue {
  std::string text;
  std::string origin;  // file:line

  // For a value that is a name or a number, not a command: without its comment and quotes.
  std::string word() const;
};

struct IniSection {
  std::string name, origin;
  std::map<std::string, IniValue> values;  // by lower-case key
};

// Reads the dialect of Python's configparser, and lays it over `sections`.
void read_ini(std::string_view bytes, const std::string& name, std::vector<IniSection>& sections);

// Node sets, any number to a line; `#` starts a comment.
std::vector<std::string> read_host_list(std::string_view bytes, const std::string& name);

// Lines of `group: node sets`, as in local.cfg.
Table read_flat_groups(std::string_view bytes, const std::string& name);

struct YamlGroups {
  std::vector<std::pair<std::string, Table>> sources;  // in the order of the file
  std::vector<std::string> warnings;
};

// What aliases may add to a YAML file.
constexpr std::size_t yaml_alias_entries = 500'000;
constexpr std::size_t yaml_alias_bytes = 32'000'000;

YamlGroups read_yaml_groups(std::string_view bytes, const std::string& name);

}  // namespace clushible::groups
