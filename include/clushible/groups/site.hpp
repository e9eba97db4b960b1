// ClusterShell's files on this machine. Those of one name are laid over each other along the search
// path, and $CFGDIR is the directory of the last.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "clushible/groups/formats.hpp"
#include "clushible/groups/options.hpp"
#include "clushible/groups/source.hpp"

namespace clushible::groups {

// Weakest first.
std::vector<std::filesystem::path> search_path(const Options& options);

struct Site {
  std::map<std::string, std::unique_ptr<Source>> sources;
  std::vector<std::string> order;  // their names, as they were defined
  std::string default_source;      // empty only if there are no sources
  std::vector<std::string> warnings;
};

// Reads groups.conf and what it names. No command runs yet.
Site read_site(const Options& options);

// The [Main] section of clush.conf.
std::map<std::string, IniValue> read_clush_conf(const Options& options);

}  // namespace clushible::groups
