#include "clushible/base/text.hpp"

#include <doctest/doctest.h>

#include "clushible/base/duration.hpp"

namespace clushible::base {

TEST_CASE("a shell word is quoted only where it must be") {
  CHECK(shell_join({"a/b", "", "it's $(x)"}) == R"(a/b '' 'it'\''s $(x)')");
}

TEST_CASE("printable text cannot steer a terminal") {
  CHECK(printable("a\x1b[2J\r\n\tb") == "a\\x1b[2J\\x0d\n\tb");
  CHECK(printable("gr\xc3\xbcn \xff \xc2\x9b \xed\xa0\x80") ==
        "gr\xc3\xbcn \\xff \\xc2\\x9b \\xed\\xa0\\x80");
}

TEST_CASE("the nearest spelling is offered only when it is near") {
  CHECK(nearest("frks", {"check", "forks"}) == "forks");
  CHECK_FALSE(nearest("elephant", {"check", "forks"}));
}

TEST_CASE("durations and counts read naturally") {
  CHECK(format_duration(Millis{450}) == "0.4s");
  CHECK(format_duration(Millis{185'000}) == "3m05s");
  CHECK(format_duration(Millis{3'720'000}) == "1h02m");
  CHECK(counted(1, "host") == "1 host");
  CHECK(counted(2, "batch") == "2 batches");
}

}  // namespace clushible::base
