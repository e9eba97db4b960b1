// Reads one TOML file against the option table. Every value is checked, those of clusters that are
// not in use too, and all problems are reported together.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "clushible/config/settings.hpp"

namespace clushible::config {

struct Entry {
  std::size_t option = 0;
  std::vector<std::string> values;  // none: back to the default
  std::string origin;
};

struct Rows {
  std::vector<std::vector<Entry>> rows;
  std::string origin;
};

struct Layer {
  std::vector<Entry> entries;
  std::map<std::size_t, Rows> rules;  // by rule table
};

struct File {
  Layer general;
  std::map<std::string, Layer> clusters;
  std::vector<std::string> warnings;
};

File read_config_file(const std::filesystem::path& path);

// `word` from `start`, with a leading `~/` as the home directory.
std::string absolute_path(const std::string& word, const std::filesystem::path& start);

}  // namespace clushible::config
