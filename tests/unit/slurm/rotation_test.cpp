#include "clushible/slurm/rotation.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

namespace clushible::slurm {
namespace {

using Names = std::vector<std::string>;
using State = Update::State;

void carry_out(const Update& update, Node& node) {
  node.is_drained = update.state == State::drain;
  node.is_down = node.is_down && update.state != State::resume;
  if (node.is_drained || !node.is_down) node.reason = update.reason;
}

}  // namespace

TEST_CASE("a node is busy by its state or by any job, and drained by either flag") {
  const Nodes nodes = parse_nodes(
      "n1|idle|none\nn2|mixed+drain|a | b\nn3|idle+completing|none\nn4|down+fail|x\nn5|idle|none\n",
      "n[5-6]\n\n");
  const auto flags = [&](const char* name) {
    const Node& node = nodes.at(name);
    return std::tuple(node.is_drained, node.is_down, node.is_busy, node.reason);
  };
  CHECK(flags("n1") == std::tuple(false, false, false, ""));
  CHECK(flags("n2") == std::tuple(true, false, true, "a | b"));
  CHECK(flags("n3") == std::tuple(false, false, true, ""));
  CHECK(flags("n4") == std::tuple(true, true, false, "x"));
  CHECK(flags("n5") == std::tuple(false, false, true, ""));
}

TEST_CASE("whatever jobs, failures and lost updates there are, the limit and others' drains hold") {
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    std::mt19937 dice(seed);
    const Names all{"a", "b", "c", "d", "e", "f"};
    const Reasons reasons("site.yml", "7");
    const std::size_t limit = 1 + dice() % 3;
    Nodes nodes{{"a", {.is_drained = true, .reason = "fan"}},
                {"b", {.is_down = true, .reason = "x"}}};
    for (const std::string& name : all)
      nodes[name].is_busy = !nodes[name].is_down && dice() % 2 == 0;
    Rotation rotation(reasons, limit, all);
    Names waiting = all, failed;
    for (int turns = 0; !waiting.empty() || !rotation.unsettled().empty(); ++turns) {
      REQUIRE(turns < 500);
      const Turn turn = rotation.decide(nodes, waiting);
      for (const Update& update : turn.updates) {
        if (dice() % 4 != 0) carry_out(update, nodes[update.node]);
      }
      for (const std::string& name : turn.ready) {
        REQUIRE((nodes[name].is_drained && !nodes[name].is_busy));
        const bool fails = name > "b" && dice() % 5 == 0;
        if (fails) failed.push_back(name);
        if (name > "b" && dice() % 3 == 0) nodes[name] = {true, true, false, "Not responding"};
        rotation.end(name, fails ? Ending::failed : Ending::succeeded);
        std::erase(waiting, name);
      }
      if (!turn.blocking.empty() && !waiting.empty()) REQUIRE(failed.size() >= limit);
      if (!turn.blocking.empty()) waiting.clear();
      std::size_t out = 0;
      for (auto& [name, node] : nodes) {
        out += name > "b" && node.is_drained ? 1 : 0;
        if (dice() % 3 == 0) node.is_busy = !node.is_busy && !node.is_drained && !node.is_down;
      }
      REQUIRE(out <= limit);
    }
    CHECK(std::tuple(nodes["a"].is_drained, nodes["a"].reason) == std::tuple(true, "fan"));
    CHECK(std::tuple(nodes["b"].is_drained, nodes["b"].reason) == std::tuple(false, "x"));
    for (const char* name : {"c", "d", "e", "f"}) {
      CHECK(nodes[name].reason == (std::ranges::count(failed, name) > 0 ? reasons.failed : ""));
    }
  }
}

TEST_CASE("a node that an earlier run left drained is resumed only once it has succeeded") {
  const Reasons reasons("/srv/site.yml", "8");
  const Nodes nodes{{"a", {.is_drained = true, .reason = Reasons("site.yml", "7").failed}},
                    {"b", {.is_drained = true, .reason = Reasons("other.yml", "6").failed}}};
  Rotation rotation(reasons, 1, {"a", "b"});
  CHECK(rotation.decide(nodes, {"a", "b"}).ready == Names{"a", "b"});
  rotation.end("a", Ending::untouched);
  rotation.end("b", Ending::succeeded);
  CHECK(rotation.decide(nodes, {}).updates.empty());
  rotation.end("a", Ending::succeeded);
  CHECK(rotation.decide(nodes, {}).updates == std::vector<Update>{{"a", State::resume}});
}

}  // namespace clushible::slurm
