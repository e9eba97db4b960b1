#include "clushible/sys/console.hpp"

#include <unistd.h>

#include <cerrno>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/sys/descriptor.hpp"

namespace clushible::sys {

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text) && errno != EPIPE) {
    throw base::Error("cannot write to standard output: {}", last_error());
  }
}

void say(std::string_view text) {
  write_all(STDERR_FILENO, fmt::format("clushible: {}\n", base::printable(text)));
}

void warn(std::string_view text) {
  say(fmt::format("warning: {}", text));
}

}  // namespace clushible::sys
