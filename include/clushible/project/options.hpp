// How the project reaches the runners.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clushible::project {

enum class Transport : std::uint8_t { nfs, git };

struct Options {
  Transport transport = Transport::nfs;
  std::string git_ref;               // empty: HEAD
  std::vector<std::string> shipped;  // paths that are sent with the commit, as they are now
};

}  // namespace clushible::project
