// A source whose answers come from the shell commands in a section of groups.conf.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "clushible/base/duration.hpp"
#include "clushible/groups/source.hpp"

namespace clushible::groups {

struct Commands {
  std::string source;
  std::string map, mapall, all, list, reverse;
  bool allow_empty = false;  // no output is an empty group, even if `list` does not have it
  std::filesystem::path directory;
};

std::unique_ptr<Source> command_source(Commands commands, base::Millis timeout);

// Replaces $NAME and ${NAME} for the names in `values`, and $$ by $. The rest stays.
std::string substitute(std::string_view text, const std::map<std::string, std::string>& values);

}  // namespace clushible::groups
