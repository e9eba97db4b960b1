// Where ClusterShell's files are, and how their groups are asked for.
#pragma once

#include <string>

#include "clushible/base/duration.hpp"

namespace clushible::groups {

struct Options {
  std::string directory;         // empty: ClusterShell's search path
  std::string file;              // read in place of every groups.conf
  std::string source;            // empty: the default of groups.conf
  base::Millis timeout{30'000};  // of one command of a source
};

}  // namespace clushible::groups
