#include "clushible/schedule/planner.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <set>

namespace clushible::schedule {
namespace {

using Hosts = std::vector<HostId>;
using messages::Need;
using Verdict = Plan::Verdict;

// Host 3 is wanted, of five that are all up to date.
struct Site {
  Plan plan() {
    part.is_settled = [this](HostId host) { return !stale.contains(host); };
    part.is_failing = [this](HostId host) { return failing.contains(host); };
    part.is_rescued = [this](HostId host) { return rescued.contains(host); };
    return plan_part({tie}, part);
  }
  void run_once() { tie.is_once = tie.takes_first = tie.minds_down = tie.minds_failed = true; }

  messages::Tie tie{.where = "site.yml:9", .what = "it", .hosts = {2, 0, 1, 3, 4}};
  Part part{.wanted = {3}};
  std::set<HostId> stale, failing, rescued;
};

}  // namespace

TEST_CASE_FIXTURE(Site, "hosts that are only read are neither taken in nor waited for") {
  stale = failing = {0, 1};
  part.locked = {0};
  const Plan made = plan();
  CHECK(made.verdict == Verdict::go);
  CHECK(made.hosts == Hosts{3});
  CHECK(made.leaders.empty());
}

TEST_CASE_FIXTURE(Site, "run_once goes to the first host of its play that answers, and locks it") {
  run_once();
  CHECK(plan().leaders == Hosts{2});
  part.down = {0, 2};
  CHECK(plan().leaders == Hosts{1});
  part.locked = {4};
  CHECK(plan().verdict == Verdict::go);
  part.locked = {1};
  CHECK(plan().verdict == Verdict::awaits_locks);
  CHECK(plan().unmet.hosts == Hosts{1});
}

TEST_CASE_FIXTURE(Site, "what reading cannot give is refused by hand, and taken in unattended") {
  Hosts needed;
  part.down = {4};
  SUBCASE("only a run gives it") {
    tie.need = Need::worked;
    needed = {0, 1, 2};
  }
  SUBCASE("it is read from a host that is out of date") {
    tie.need = Need::settled;
    CHECK(plan().verdict == Verdict::go);
    stale = {1, 3, 4};
    needed = {1};
  }
  SUBCASE("a host may drop out before it is read") {
    tie.minds_failed = true;
    failing = {0, 3};
    needed = {0};
  }
  CHECK(plan().verdict == Verdict::lacks_hosts);
  CHECK(plan().unmet.hosts == needed);
  part.is_unattended = true;
  REQUIRE(plan().verdict == Verdict::go);
  CHECK(plan().taken_in.at(0).hosts == needed);
  part.locked = {needed.front()};
  CHECK(plan().verdict == Verdict::awaits_locks);
  part.locked = {};
  needed.push_back(3);
  CHECK(plan().hosts == needed);
}

TEST_CASE_FIXTURE(Site, "a host that must be up to date for the others is among the canaries") {
  run_once();
  tie.need = Need::settled;
  stale = {0, 1, 2, 3, 4};
  part = {.wanted = {0, 1, 2, 3, 4}, .canary = 1};
  CHECK(plan().hosts == Hosts{2, 0, 1, 3, 4});
  tie.takes_first = false;
  CHECK(plan().verdict == Verdict::needs_one_pass);
  part.is_unattended = true;
  CHECK(plan().canary == 5);
}

TEST_CASE_FIXTURE(Site, "such a host must be in the first wave, and none is added to a wave") {
  run_once();
  tie.need = Need::settled;
  stale = {2};
  part = {.wanted = {2, 3}, .waves = {{}, {2}, {3}}, .is_unattended = true};
  CHECK(plan().verdict == Verdict::go);
  part.waves = {{3}, {2}};
  CHECK(plan().verdict == Verdict::needs_one_pass);
  part.wanted = {3};
  part.waves = {{3}};
  CHECK(plan().verdict == Verdict::lacks_hosts);
}

TEST_CASE_FIXTURE(Site, "run_once may move on from each host that has been failing") {
  run_once();
  failing = {2, 0};
  CHECK(plan().unmet.hosts == Hosts{0, 2});
  part.is_unattended = true;
  CHECK(plan().hosts == Hosts{0, 2, 3});
  CHECK(plan().leaders == Hosts{0, 1, 2});
}

TEST_CASE_FIXTURE(Site, "where failures only stop the run, few hosts need to stand by") {
  tie.minds_failed = true;
  tie.stops = messages::Stops::at_any;
  CHECK_FALSE(plan().reads_others());
  CHECK(plan().witnesses().empty());
  rescued = {1};
  CHECK(plan().unmet.hosts == Hosts{1});
  tie.stops = messages::Stops::at_share;
  CHECK(plan().verdict == Verdict::go);
  CHECK(plan().witnesses() == Hosts{0, 1, 2, 3, 4});
  tie.stops = messages::Stops::at_all;
  tie.takes_first = true;
  failing = {2};
  CHECK(plan().verdict == Verdict::go);
  CHECK(plan().witnesses() == Hosts{0});
  failing = {0, 1, 2, 3, 4};
  CHECK(plan().unmet.hosts == Hosts{0, 1, 2, 4});
}

TEST_CASE_FIXTURE(Site, "a host on hold is read, but neither changed nor taken in") {
  run_once();
  part.on_hold = {2};
  part.is_unattended = true;
  REQUIRE(plan().verdict == Verdict::go);
  SUBCASE("run_once would change it") {
    tie.changes = true;
  }
  SUBCASE("it would have to be worked on") {
    tie.need = Need::worked;
  }
  CHECK(plan().verdict == Verdict::awaits_release);
  CHECK(plan().unmet.hosts == Hosts{2});
}

TEST_CASE_FIXTURE(Site, "a server on hold is used as it is") {
  tie.hosts = {2};
  tie.need = Need::settled;
  stale = {2};
  part.on_hold = {2};
  REQUIRE(plan().verdict == Verdict::awaits_release);
  tie.yields_to_holds = true;
  CHECK(plan().verdict == Verdict::go);
}

TEST_CASE_FIXTURE(Site, "between jobs, a host that is changed for the others goes first") {
  run_once();
  part = {.wanted = {1, 2, 3}, .is_rolling = true};
  CHECK(plan().has_passes);
  CHECK(plan().first.empty());
  tie.changes = true;
  CHECK(plan().first == Hosts{2});
  tie.need = Need::worked;
  CHECK(plan().verdict == Verdict::needs_one_pass);
}

TEST_CASE_FIXTURE(Site, "a failure matters to a later pass only on a host that is read") {
  CHECK(tie_to_failed(plan(), {2}) == nullptr);
  run_once();
  const Plan made = plan();
  CHECK(tie_to_failed(made, {0, 1}) == nullptr);
  CHECK(tie_to_failed(made, {1, 2}) == made.ties.data());
}

}  // namespace clushible::schedule
