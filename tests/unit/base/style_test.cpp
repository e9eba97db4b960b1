#include "clushible/base/style.hpp"

#include <doctest/doctest.h>

namespace clushible::base {

TEST_CASE("a line is fitted by its columns, not its bytes") {
  CHECK(fitted("grün", 4) == "grün");
  CHECK(fitted("共有共有", 6) == "共...");
  CHECK(fitted(Paint{true}(Tone::red, "failed"), 5) == "\x1b[31mfa\x1b[0m...");
  CHECK(fitted("abc", 0).empty());
}

TEST_CASE("long text is cut between characters, and says so") {
  CHECK(abridged("grün", 3) == "gr [... 3 more bytes]");
  CHECK(abridged("grün", 5) == "grün");
  CHECK(one_line(" a \r\n\tb\x1b\n") == "a b\\x1b");
}

}  // namespace clushible::base
