#include "clushible/groups/formats.hpp"

#include <doctest/doctest.h>

#include "clushible/base/error.hpp"

namespace clushible::groups {
namespace {

using Words = std::vector<std::string>;

std::string folded(const Table& table, const std::string& group) {
  std::string pattern;
  for (const auto& part : table.at(group).patterns) pattern += part + " ";
  return nodeset::fold(nodeset::parse(pattern));
}

Table last_source(std::string_view yaml) {
  return read_yaml_groups(yaml, "g.yaml").sources.back().second;
}

std::string utf16(std::string_view ascii, bool little) {
  std::string bytes = little ? "\xff\xfe" : "\xfe\xff";
  for (const char c : ascii) bytes += little ? std::string{c, '\0'} : std::string{'\0', c};
  return bytes;
}

}  // namespace

TEST_CASE("a host list reads the same however it was saved") {
  const Words clean{"n[1-2]", "n3"};
  for (const auto& bytes : Words{"n[1-2]\nn3", "\xef\xbb\xbfn[1-2]\r\nn3\r\n", "n[1-2]\rn3\r",
                                 "n[1-2],\nn3,\n", "# café\n\n\tn[1-2]# rack 1\nn3\xc2\xa0 \n",
                                 utf16("n[1-2]\r\nn3\r\n", true), utf16("n[1-2]\nn3", false)}) {
    CHECK(read_host_list(bytes, "hosts") == clean);
  }
  CHECK(read_host_list(std::string("\xff\xfe"
                                   "n\0\x3d\xd8\x00\xde",
                                   8),
                       "hosts") == Words{"n\U0001f600"});
  CHECK_THROWS_WITH(read_host_list("n1\n\nn[2-1]\n", "hosts"),
                    doctest::Contains("hosts:3: bad node set: the range runs backwards"));
  CHECK_THROWS_WITH(read_host_list(std::string("PK\3\4\0\0", 6), "hosts"),
                    "hosts:1: this is not UTF-8 text; save it as UTF-8");
}

TEST_CASE("a flat file joins the lines of a group") {
  const auto table = read_flat_groups("\xef\xbb\xbfio: n1 n2 # two\r\n io:n3\r\nnone:\r\n", "f");
  CHECK(folded(table, "io") == "n[1-3]");
  CHECK(folded(table, "none").empty());
  CHECK_THROWS_WITH(read_flat_groups("io n1\n", "f"),
                    "f:1: expected 'group: node sets', not 'io n1'");
}

TEST_CASE("INI files have continued values, and lie over each other") {
  std::vector<IniSection> sections;
  read_ini("; note\n[a]\n  Map = one\n    two # kept\n  list: x=y\n", "first", sections);
  read_ini("[b]\n[a]\nlist: z\n", "second", sections);
  REQUIRE(sections.size() == 2);
  CHECK(sections[0].values.at("map").text == "one\ntwo # kept");
  CHECK(sections[0].values.at("list").origin == "second:3");
  CHECK_THROWS_WITH(read_ini("map: x\n", "f", sections), "f:1: expected a [section] first");
  CHECK_THROWS_WITH(read_ini("[c]\nmap: x\nmap: y\n", "f", sections),
                    "f:3: 'map' stands twice in [c]");
}

TEST_CASE("YAML groups keep names as written, and follow anchors and merge keys") {
  const auto table = last_source(R"(---
base: &base
  io: &io [n1, "n[2-3]"]
  gpu: g1
site:
  <<: *base
  gpu: g2
  010: 010
  none:
  both:
    - *io
    - n9
)");
  CHECK(folded(table, "io") == "n[1-3]");
  CHECK(folded(table, "gpu") == "g2");
  CHECK(folded(table, "010") == "010");
  CHECK(folded(table, "none").empty());
  CHECK(folded(table, "both") == "n[1-3,9]");
  CHECK(folded(last_source(utf16("s:\r\n\ta:\tn1\t\r\n", true)), "a") == "n1");
  CHECK(read_yaml_groups("# nothing yet\n", "g.yaml").sources.empty());
}

TEST_CASE("YAML is indented with tabs or with spaces, and no tab's width is guessed") {
  CHECK(folded(last_source("s:\n\ta:\n\t\t- n1\n  # two\n\t\t- n2\n\tb: n3\n"), "a") == "n[1-2]");
  CHECK_THROWS_WITH(last_source("s:\n    a: n1 n2\n\tb: n3\n"),
                    "g.yaml:3: tabs and spaces both indent, so the depth is unclear; use spaces");
}

TEST_CASE("the last of two YAML keys counts, with a warning") {
  const auto groups = read_yaml_groups("s:\n  a: &x n1\n  b: *x\n  a: n2\n", "g.yaml");
  CHECK(folded(groups.sources[0].second, "a") == "n2");
  CHECK(folded(groups.sources[0].second, "b") == "n1");
  CHECK(groups.warnings == Words{"g.yaml:4: 'a' stands twice; the last one counts"});
}

TEST_CASE("YAML that cannot mean groups is refused") {
  using doctest::Contains;
  CHECK_THROWS_WITH(last_source("s: n1\n"), "g.yaml:1: expected 'group: node sets' under a source");
  CHECK_THROWS_WITH(last_source("s:\n  a:\n    - n[1-3]\n    - !n2\n"), Contains("as a tag"));
  CHECK_THROWS_WITH(last_source("s:\n  a: @b\n"),
                    "g.yaml:2: this is not valid YAML: put what starts with '@' in quotes");
  CHECK_THROWS_WITH(last_source("s:\n  a: n1\n---\nt:\n"), Contains("g.yaml:4: a second"));
  CHECK_THROWS_WITH(last_source("s:\n  a: &a [*a]\n"), Contains("an alias holds itself"));
  CHECK_THROWS_WITH(last_source("s: &s\n  <<: *s\n"), Contains("an alias holds itself"));
  CHECK_THROWS_WITH(last_source("s:\n  a: " + std::string(9000, '[')), Contains("nested deeper"));
  std::string bomb = "s:\n  g0: &g0 [n1]\n";
  for (int i = 1; i < 12; ++i) {
    bomb += fmt::format("  g{0}: &g{0} [*g{1},*g{1},*g{1},*g{1},*g{1},*g{1},*g{1}]\n", i, i - 1);
  }
  CHECK_THROWS_WITH(last_source(bomb), Contains("its aliases add more than the limit"));
}

}  // namespace clushible::groups
