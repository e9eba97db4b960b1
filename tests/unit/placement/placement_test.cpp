#include "clushible/placement/placement.hpp"

#include <doctest/doctest.h>

#include "clushible/base/error.hpp"
#include "clushible/sys/file.hpp"

namespace clushible::placement {
namespace {

struct RackGroups : nodeset::GroupResolver {
  nodeset::Members group(const std::string& /*source*/, const std::string& name) override {
    if (name != "rack1") throw base::Error("no group '{}'", name);
    return {.patterns = {"n[1-4]"}};
  }
  nodeset::Members all(const std::string& /*source*/) override { return {}; }
  nodeset::Members list(const std::string& /*source*/) override { return {}; }
};

// "targets>primary/allowed" for each rule, over n[1-9] and l[1-3].
std::string placed(const std::vector<PlacementRule>& rules, std::string_view topology = "") {
  const sys::TemporaryDirectory directory;
  Options options{.rules = rules};
  if (!topology.empty()) sys::write_file(options.topology = directory.path() / "t", topology);
  RackGroups groups;
  std::string text;
  for (const auto& [targets, primary, allowed] :
       resolve_placement(options, nodeset::parse("n[1-9]"), nodeset::parse("l[1-3]"), groups)) {
    text += fmt::format("{}>{}/{} ", nodeset::fold(targets), nodeset::fold(primary),
                        nodeset::fold(allowed));
  }
  return text;
}

}  // namespace

TEST_CASE("the first rule that names a target holds for it") {
  CHECK(placed({{"@rack1", "l1", "l[1-2]"}, {"x1", "", "l1"}, {"n[3-20]", "", "l3"}}) ==
        "n[1-4]>l1/l[1-2] n[5-9]>/l3 ");
  CHECK(placed({{"n1", "l2", ""}}) == "n1>l2/l[1-3] ");
}

TEST_CASE("a bad rule is refused by its number, though it names no target") {
  CHECK_THROWS_WITH(placed({{"n1", "", "l1"}, {"x", "l3", "l[1-2]"}}),
                    "[[placement]] number 2: primary 'l3' is not among the allowed 'l[1-2]'; add "
                    "it there");
  CHECK_THROWS_WITH(placed({{"@rak1", "", "l1"}}), doctest::Contains("no group 'rak1'"));
  CHECK_THROWS_WITH(placed({{"", "", "l1"}}), "[[placement]] number 1: 'targets' is missing");
  CHECK_THROWS_WITH(placed({{"n1", "", "l1!l1"}}), doctest::Contains("allows no runner"));
}

TEST_CASE("topology.conf gives rules, after those of the config") {
  CHECK(placed({{"n1", "", "l3"}}, "[routes]\nadmin: l[1-3]\nl[1-2]: n[1-4]\nl3 = n[5-6]\n") ==
        "n1>/l3 n[2-4]>/l[1-2] n[5-6]>/l3 ");
  CHECK(placed({},
               "\xef\xbb\xbf# old\r\n[Main]\r\n  l1:@site:rack1 ; rack\r\n  l2: n5,\r\n    n6\r\n"
               "[other]\r\nl3: n7") == "n[1-4]>/l1 n[5-6]>/l2 ");
  CHECK(placed({}, "[routes]\n@site:rack1: n9") == "n9>/n[1-4] ");
  CHECK(placed({}, "[routes]\rl1:\u00a0n1\r") == "n1>/l1 ");
  std::string wide = "\xff\xfe";
  for (const char c : std::string_view("[routes]\r\nl1: n2\r\n")) wide += {c, '\0'};
  CHECK(placed({}, wide) == "n2>/l1 ");
}

TEST_CASE("a bad topology is refused with its line") {
  using doctest::Contains;
  CHECK_THROWS_WITH(placed({}, "l1: n1"), Contains("t: there is no [routes] section"));
  CHECK_THROWS_WITH(placed({}, "[routes]\nl1 n1"), Contains("t:2: expected 'GATEWAYS: NODES'"));
  CHECK_THROWS_WITH(placed({}, "[routes]\nl1:"), Contains("t:2: a route needs both"));
  CHECK_THROWS_WITH(placed({}, "[routes]\nl1: 'n1'"), Contains("t:2: write the node sets"));
  CHECK_THROWS_WITH(placed({}, "[routes]\nl1: n[1-"), Contains("t:2: "));
  CHECK_THROWS_WITH(placed({}, "[routes]\nl1: n1\nl2: n1"),
                    Contains("t:3: 'n1' is already behind"));
}

TEST_CASE("runners get their own limits") {
  RackGroups groups;
  CHECK(resolve_runner_forks({.runner_limits = {{"l1", 8}, {"l[1-2]", 64}}}, groups) ==
        std::map<std::string, std::uint32_t>{{"l1", 8}, {"l2", 64}});
  CHECK_THROWS_WITH(resolve_runner_forks({.runner_limits = {{"l1", 0}}}, groups),
                    "[[runner]] number 1: 'forks' must be at least 1");
}

}  // namespace clushible::placement
