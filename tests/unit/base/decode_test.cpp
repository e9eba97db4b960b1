#include "clushible/base/decode.hpp"

#include <doctest/doctest.h>

namespace clushible::base {

using namespace std::string_view_literals;

TEST_CASE("UTF-16 loads in either byte order, with or without its mark") {
  CHECK(decode_text("\xff\xfen\0\xe9\0\r\0\n\0"sv, "f") == "n\u00e9\n");
  CHECK(decode_text("\xfe\xff\0n\0\xe9"sv, "f") == "n\u00e9");
  CHECK(decode_text("n\0\x3d\xd8\0\xde"sv, "f") == "n\U0001f600");
  CHECK(decode_text("\0n\xd8\x3d\xde\0"sv, "f") == "n\U0001f600");
  CHECK(decode_text("n\0\0\xdex\0"sv, "f") == "n\ufffdx");
  CHECK_THROWS_WITH(decode_text("\xff\xfen"sv, "f"), "f: the UTF-16 text is cut short");
}

TEST_CASE("UTF-8 and Latin-1 load, also mixed in one file") {
  CHECK(decode_text("\xef\xbb\xbfx\xc3\xa9 \xe9\r\xef\xbb\xbfy\xe9\x1a", "f") ==
        "x\u00e9 \u00e9\ny\u00e9");
  CHECK(decode_text("", "f").empty());
  CHECK_THROWS_WITH(decode_text("ELF\0"sv, "f"), "f: this is not a text file; save it as UTF-8");
}

}  // namespace clushible::base
