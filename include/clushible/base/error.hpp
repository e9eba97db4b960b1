// The one error type for bad input. It is caught in `main`, which prints it and exits with 1.
// Messages are lower case, quote the value and, where possible, say how to fix it.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace clushible::base {

class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace clushible::base
