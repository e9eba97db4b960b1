#include <doctest/doctest.h>

#include <ostream>

#include "clushible/protocol/lines.hpp"
#include "clushible/protocol/messages.hpp"

using namespace clushible;
using namespace clushible::protocol;

TEST_CASE("a stream cut at any byte gives the same lines, without its banner") {
  const std::string stream =
      "Welcome\n#9\n- [1]\n" + std::string(greeting) + "\none\n\n#4\nt\nw\n\nend\ncut sho";
  for (std::size_t cut = 0; cut <= stream.size(); ++cut) {
    Lines lines;
    std::vector<std::string> found;
    for (const std::string& piece : {stream.substr(0, cut), stream.substr(cut)}) {
      for (const std::string_view line : lines.feed(piece)) found.emplace_back(line);
    }
    REQUIRE(found == std::vector<std::string>{"one", "", "t\nw\n", "end"});
  }
}

TEST_CASE("an endless banner or line overflows") {
  Lines banner;
  banner.feed(std::string(longest_banner + 1, '\n'));
  CHECK(banner.overflowed());

  Lines line;
  line.feed(std::string(greeting) + '\n');
  line.feed(std::string(longest_line + 1, 'x'));
  CHECK(line.feed("\n").empty());
  CHECK(line.overflowed());

  Lines counted;
  counted.feed(std::string(greeting) + "\n#" + std::to_string(longest_line + 1) + '\n');
  CHECK(counted.overflowed());
}

TEST_CASE("events are read however they are spaced") {
  for (const char* text :
       {R"(7 ["end",3,12,"changed",{}])", R"(7 [ "end", 3, 12, "changed", {} ])"}) {
    const Line line = decode(text, 4);
    const auto& result = std::get<events::TaskFinished>(line.message);
    CHECK(line.attempt == 7);
    CHECK(result.host == 3);
    CHECK(result.task == 12);
    CHECK(result.outcome == events::Outcome::changed);
  }
  const Line failed = decode(R"(0 ["end",0,0,"failed",{"message":"no\u0000"}])", 1);
  CHECK(std::get<events::TaskFinished>(failed.message).detail.message == std::string("no\0", 3));
}

TEST_CASE("whatever is out of range or shape is garbage") {
  const std::string deep = "0 " + std::string(100'000, '[');
  for (const std::string_view text : std::initializer_list<std::string_view>{
           "", "0", "x []", "0 []", "0 {}", R"(0 ["start",4,0])", R"(0 ["start",-1,0])",
           R"(0 ["start",0,4294967296])", R"(0 ["start",0,0)", R"(0 ["start",0,0]])",
           R"(0 ["end",0,0,"fine"])", R"(- ["start",0,0])", R"(0 ["beat",1])",
           R"(0 ["recap",{"unmatched":[[0,4000000000]],"spared":[],"stats":""}])",
           "0 [\"fault\",\"\xff\"]", deep}) {
    CAPTURE(text.substr(0, 80));
    CHECK(std::holds_alternative<Malformed>(decode(text, 4).message));
  }
}

TEST_CASE("a limit travels as ranges") {
  const std::string line =
      encode("id", 2, messages::Start{messages::Split::none, 0, 8, {5, 1, 2, 3}, 4});
  CHECK(line.find(R"("limit":[[1,3],[5,5]])") != std::string::npos);
}

TEST_CASE("a letter's body is any bytes") {
  using namespace std::string_view_literals;
  const auto letter =
      std::get<clushible::protocol::Letter>(decode("q 3 17 .\0\xff\n"sv, 4).message);
  CHECK((!letter.is_answer && letter.peer == 3));
  CHECK(encode(clushible::protocol::Letter{true, 1, letter.body}) == "#11\na 1 17 .\0\xff\n\n"sv);
  CHECK(std::holds_alternative<Malformed>(decode("q x 17 .", 4).message));
}
