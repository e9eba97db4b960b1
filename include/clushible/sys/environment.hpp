// The environment of this process.
#pragma once

#include <cstdlib>
#include <string>

namespace clushible::sys {

// Empty if it is not set.
inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace clushible::sys
