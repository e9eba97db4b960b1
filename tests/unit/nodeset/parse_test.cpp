#include "clushible/nodeset/parse.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>

#include "clushible/base/error.hpp"
#include "clushible/nodeset/shaping.hpp"

namespace clushible::nodeset {
namespace {

class MapResolver : public GroupResolver {
 public:
  std::map<std::string, std::string> groups;

  Members group(const std::string& source, const std::string& name) override {
    return {source, {groups.at(source.empty() ? name : source + ":" + name)}, {}};
  }
  Members all(const std::string& source) override { return group(source, "all"); }
  Members list(const std::string& source) override { return {source, {}, {"one", "two"}}; }
};

std::string refusal(std::string_view pattern, MapResolver resolver = {}) {
  try {
    parse(pattern, resolver);
  } catch (const base::Error& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace

TEST_CASE("operators apply from left to right") {
  CHECK(fold(parse("node123[1-2]!node1232")) == "node1231");
  CHECK(fold(parse("n[1-9]!n[3-5],n4&n[4-20]^n[9-10]")) == "n[4,6-8,10]");
  CHECK(parse("n1!n1").empty());
}

TEST_CASE("the spaces of a pasted node set are no part of its names") {
  CHECK(fold(parse("n1,\u00a0n2\u200b n[3,\u202f4]")) == "n[1-4]");
}

TEST_CASE("steps, and digits that touch brackets") {
  CHECK(fold(parse("n[01-10/4]")) == "n[01,05,09]");
  CHECK(fold(parse("n1[0-2]5")) == "n[105,115,125]");
  CHECK(fold(parse("n1[8-12]")) == "n[18-112]");
  CHECK(refusal("n1[8-12,02]").starts_with("bad node set: this is ambiguous after digits"));
}

TEST_CASE("an error points at the place") {
  CHECK(refusal("n[45-33]") ==
        "bad node set: the range runs backwards; put 33 first\n  n[45-33]\n    ^");
  CHECK(refusal("n[2-3,36-40-44]").ends_with("\n  n[2-3,36-40-44]\n             ^"));
  CHECK(
      refusal("n[541-0570]").starts_with("bad node set: '541' and '0570' are padded differently"));
  CHECK(refusal("n[1-3").ends_with("\n  n[1-3\n   ^"));
  CHECK(refusal("n1,,n2").starts_with("bad node set: ',' needs a node set on its right"));
}

TEST_CASE("groups nest within their source, and wildcards range over all hosts") {
  MapResolver resolver;
  resolver.groups = {{"all", "n[1-12],gpu1"}, {"r1", "n[1-2]"}, {"r2", "n3"},
                     {"s:a", "@b,x1"},        {"s:b", "x2"},    {"s:all", "@a"}};
  CHECK(fold(parse("@r[1-2]", resolver)) == "n[1-3]");
  CHECK(fold(parse("@s:*", resolver)) == "x[1-2]");
  CHECK(fold(parse("n1?,g*", resolver)) == "gpu1,n[10-12]");
  CHECK(fold(parse("@@s", resolver)) == "one,two");
}

TEST_CASE("cycles and what is beyond the limits are refused") {
  MapResolver resolver;
  resolver.groups = {{"a", "@b"}, {"b", "n1,@a"}, {"wide0", "n[1-1000]"}};
  for (int i = 1; i < 100; ++i) {
    resolver.groups[fmt::format("deep{}", i)] = fmt::format("@deep{}", i + 1);
    resolver.groups[fmt::format("wide{}", i)] = fmt::format("@wide{0},@wide{0}", i - 1);
  }
  CHECK(refusal("@a", resolver) == "groups form a cycle: @a -> @b -> @a");
  CHECK(refusal("@deep1", resolver).starts_with("groups are nested deeper than the limit of 64"));
  CHECK(refusal("@wide40", resolver) ==
        "the node set mentions more than the limit of 5000000 names");
  CHECK(refusal("n[1-99999]c[1-99999]").starts_with("bad node set: it has more than the limit"));
  CHECK(refusal("n[1-4000000],m[1-4000000]").find("limit of 5000000") != std::string::npos);
  CHECK(refusal(std::string(2000, 'n')).find("1024") != std::string::npos);
}

TEST_CASE("expanding a fold gives the input") {
  std::mt19937 random(3);  // NOLINT(cert-msc*): the same cases each time
  for (int round = 0; round < 300; ++round) {
    std::vector<std::string> names(random() % 80);
    const auto axes = 1 + random() % 4;
    const auto spread = 2 + random() % 12;
    for (auto& name : names) {
      for (std::size_t axis = 0; axis < axes; ++axis) {
        name += fmt::format("{}{:0{}}", "xcsn"[axis], random() % spread, random() % 9 == 0 ? 3 : 1);
      }
    }
    const NodeSet hosts(names);
    REQUIRE(parse(fold(hosts)) == hosts);
    REQUIRE(parse(fold(hosts, {.axes = std::vector{-1L}})) == hosts);
    REQUIRE(hosts.names().size() == hosts.size());
    REQUIRE(NodeSet(hosts.names()) == hosts);
  }
}

}  // namespace clushible::nodeset
