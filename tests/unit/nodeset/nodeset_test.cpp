#include "clushible/nodeset/nodeset.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <set>

#include "clushible/nodeset/parse.hpp"
#include "clushible/nodeset/shaping.hpp"

namespace clushible::nodeset {

using Names = std::vector<std::string>;

TEST_CASE("padding is part of a name") {
  CHECK(parse("c09,c010,c10").names() == Names{"c09", "c10", "c010"});
  CHECK(fold(parse("c09,c010,c10")) == "c[09-10,010]");
  CHECK(fold(parse("n[08-99],n100")) == "n[08-99,100]");
  CHECK(fold(parse("n[8-99],n100")) == "n[8-100]");
  CHECK(fold(parse("n[01,99-100]")) == "n[01,99,100]");
  CHECK(fold(parse("n[09-10,99-100]")) == "n[09-10,99-100]");
}

TEST_CASE("names fold on every axis, or on the last") {
  const Names names = parse("n[1-4]c[01-09]").names();
  CHECK(names.size() == 36);
  CHECK(fold(names) == "n[1-4]c[01-09]");
  CHECK(fold(parse("r[1-2]n[1-3]"), {.axes = std::vector{-1L}}) == "r1n[1-3],r2n[1-3]");
  CHECK(fold(parse("r[1-3]n[1-3]!r2n2")) == "r[1,3]n[1-3],r2n[1,3]");
}

TEST_CASE("any name can be folded") {
  CHECK(fold(Names{}).empty());
  CHECK(fold(Names{"b", "a", "b"}) == "a,b");
  CHECK(fold(Names{"a[1]", "a[2]", "!ab", "50%s", "x y1"}) == "!ab,50%s,a[1],a[2],x y1");
  const std::string stem = "n" + std::string(50, '7');
  const NodeSet long_numbers(Names{stem + "1", stem + "2"});
  CHECK(parse(fold(long_numbers)) == long_numbers);
}

TEST_CASE("members are ordered by length and then by bytes, however late they differ") {
  std::mt19937 dice(1);
  std::set<std::pair<std::size_t, std::string>> expected;
  std::vector<std::string> names;
  for (int i = 0; i < 3000; ++i) {
    std::string name(dice() % 80 + 1, 'n');
    name[dice() % name.size()] = "\0z\xe9"[dice() % 3];
    expected.emplace(name.size(), name);
    names.push_back(name);
  }
  const NodeSet sorted(names);
  CHECK(std::ranges::equal(sorted.members(), expected, {}, {},
                           [](const auto& entry) { return entry.second; }));
}

TEST_CASE("sets combine") {
  const NodeSet low = parse("n[1-10]");
  const NodeSet high = parse("n[8-12]");
  CHECK(fold(low | high) == "n[1-12]");
  CHECK(fold(low & high) == "n[8-10]");
  CHECK(fold(low - high) == "n[1-7]");
  CHECK(fold(low ^ high) == "n[1-7,11-12]");
  CHECK(low.contains("n10"));
  CHECK_FALSE(low.contains("n01"));
}

}  // namespace clushible::nodeset
