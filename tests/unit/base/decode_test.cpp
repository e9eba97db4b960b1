#include "clushible/base/decode.hpp"

#include <doctest/doctest.h>

namespace clushible::base {

using namespace std::string_view_literals;

TEST_CASE("UTF-8 loads, and whatever has a byte order mark") {
  CHECK(decode_text("", "f").empty());
  CHECK(decode_text("\xef\xbb\xbfx\xc3\xa9\r\xef\xbb\xbfy", "f") == "x\u00e9\ny");
  CHECK(decode_text("\xff\xfen\0\xe9\0\r\0\n\0"sv, "f") == "n\u00e9\n");
  CHECK(decode_text("\xfe\xff\0n\xd8\x3d\xde\0"sv, "f") == "n\U0001f600");
  CHECK(decode_text("\xfe\xff\x20\xac\x20\xac\x20\xac"sv, "f") == "\u20ac\u20ac\u20ac");
  CHECK(decode_text("\xff\xfe\0\0n\0\0\0"sv, "f") == "n");
  CHECK(decode_text("\0\0\xfe\xff\0\0\0n"sv, "f") == "n");
}

TEST_CASE("no other encoding is guessed") {
  CHECK_THROWS_WITH(decode_text("n1\n# caf\xe9\n", "f"),
                    "f:2: this is not UTF-8 text; save it as UTF-8");
  CHECK_THROWS_WITH(decode_text("n\0\n\0"sv, "f"), "f:1: this is not UTF-8 text; save it as UTF-8");
  CHECK_THROWS_WITH(decode_text("\xff\xfen"sv, "f"),
                    "f:1: this is not UTF-16 text; save it as UTF-8");
}

}  // namespace clushible::base
