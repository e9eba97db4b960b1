#include "clushible/fleet/fleet_state.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "clushible/fleet/queries.hpp"
#include "sample_run.hpp"

namespace clushible::fleet {

using namespace events;
using namespace state;

namespace {

using namespace std::chrono_literals;
using Names = std::vector<std::string>;

// The runs of one playbook on n1, a minute apart.
struct Timeline {
  struct Step {
    HostState state = HostState::ok;
    bool check = false;
    Names flags;
    std::string boot = "boot-1", project = "v1", options = "o1";
    bool owes = false, handles = false, reboots = false, is_edited = false;
    std::int64_t skew_ms = 0;
  };

  RunState next_run(const Step& step) {
    now += 60'000;
    test::Script run(1, {.id = std::to_string(now),
                         .unix_ms = now,
                         .directory = "/srv",
                         .replay = step.flags,
                         .playbook = "./site.yml",
                         .check = step.check,
                         .options = step.options,
                         .skew_ms = step.skew_ms});
    run.add(ProjectListed{step.project});
    run.add(BootSeen{0, step.boot});
    const auto task = run.task("Write motd");
    const auto handler = run.task("Restart sshd", true);
    if (step.state == HostState::changed) run.result(0, task, Outcome::changed);
    if (step.owes || step.handles) run.add(HandlerNotified{0, handler});
    if (step.handles) run.result(0, handler, Outcome::changed);
    if (step.reboots) run.add(HostRebooted{0});
    if (step.is_edited) run.add(ProjectEdited{{"motd.j2"}});
    run.end(0, step.state);
    return run.state;
  }

  void run(const Step& step) { fleet.add(next_run(step)); }
  const PlaybookRecords& records() const { return fleet.records_of({"", "/srv/site.yml"}); }
  const HostRecord& n1() const { return records().record_of("n1"); }
  Current present() const { return {now + 1000, Version{"v1", "o1"}, "boot-1"}; }
  std::optional<Staleness> why(const Current& at) const {
    return staleness(records(), n1(), at, 24h);
  }
  std::int64_t pause_minutes(const Current& at) const {
    return std::max<std::int64_t>(next_try_ms(records(), n1(), at, 24h) - now, 0) / 60'000;
  }

  std::int64_t now = 1'767'323'045'000;
  FleetState fleet;
};

}  // namespace

TEST_CASE_FIXTURE(Timeline, "only a success with the whole playbook converges a host") {
  run({.check = true});
  run({.flags = {"--tags=motd"}});
  run({.flags = {"--start-at-task=Write motd"}});
  run({.state = HostState::locked});
  CHECK(why(present()) == Staleness::never_converged);
  run({});
  CHECK_FALSE(why(present()));
}

TEST_CASE_FIXTURE(Timeline, "a run that may have left a host half-way makes it stale") {
  run({});
  run({.state = HostState::changed, .flags = {"--tags=motd"}});
  REQUIRE_FALSE(why(present()));
  SUBCASE("some tags fail") {
    run({.state = HostState::failed, .flags = {"--tags=motd"}});
  }
  SUBCASE("some tags with other variables") {
    run({.state = HostState::changed, .flags = {"--tags=motd"}, .options = "o2"});
  }
  SUBCASE("a file is edited during the run") {
    run({.is_edited = true});
  }
  SUBCASE("it reboots between two tasks") {
    run({.boot = "boot-2", .reboots = true});
  }
  auto at = present();
  at.boot = n1().applied.boot;
  CHECK(why(at));
  run({});
  CHECK_FALSE(why(present()));
}

TEST_CASE_FIXTURE(Timeline, "a host that reboots in every run is tried less and less often") {
  for (const char* boot : {"a", "b", "c"}) run({.boot = boot, .reboots = true});
  auto at = present();
  at.boot = "c";
  CHECK(pause_minutes(at) == 2);
}

TEST_CASE_FIXTURE(Timeline, "a failed check counts only for the version that the host has") {
  run({});
  run({.state = HostState::failed, .check = true, .project = "v2"});
  run({.state = HostState::failed, .check = true, .options = "o2"});
  CHECK(last_run(n1()).state == HostState::ok);
  run({.state = HostState::failed, .check = true});
  CHECK(last_run(n1()).state == HostState::failed);
}

TEST_CASE_FIXTURE(Timeline, "drift outlasts a run that skips tags") {
  run({.state = HostState::changed, .check = true});
  run({.flags = {"--skip-tags=motd"}});
  CHECK(drifted_tasks(n1()) == Names{"Write motd"});
  run({});
  CHECK(drifted_tasks(n1()).empty());
}

TEST_CASE_FIXTURE(Timeline, "runs count in their order, whatever the clock said") {
  constexpr std::int64_t six_hours = 21'600'000;
  now += six_hours;
  run({});
  now -= six_hours;
  CHECK(why(present()) == Staleness::age);
  run({.state = HostState::failed, .skew_ms = six_hours});
  CHECK(why(present()) == Staleness::failed);
  run({.skew_ms = six_hours});
  CHECK_FALSE(why(present()));
}

TEST_CASE_FIXTURE(Timeline, "a host is stale after a boot, another version, a failure or a day") {
  run({});
  auto at = present();
  SUBCASE("boot") {
    at.boot = "";
    CHECK_FALSE(why(at));
    at.boot = "boot-2";
    CHECK(why(at) == Staleness::rebooted);
  }
  SUBCASE("a boot that a check saw") {
    run({.check = true, .boot = "boot-2"});
    CHECK(has_rebooted(n1()));
    run({.boot = "boot-2"});
    CHECK_FALSE(has_rebooted(n1()));
  }
  SUBCASE("the time of the boot stands in for an unknown id") {
    run({.boot = ""});
    at = present();
    at.booted_ms = now - 1;
    CHECK_FALSE(why(at));
    at.booted_ms = now + 1;
    CHECK(why(at) == Staleness::rebooted);
  }
  SUBCASE("version") {
    for (const Version& other : {Version{"v2", "o1"}, Version{"v1", "o2"}}) {
      at.version = other;
      CHECK(why(at) == Staleness::version);
    }
  }
  SUBCASE("failure") {
    run({.state = HostState::unreachable});
    run({.state = HostState::not_run});
    CHECK_FALSE(why(present()));
    run({.state = HostState::failed});
    CHECK(why(present()) == Staleness::failed);
  }
  SUBCASE("age") {
    at.unix_ms = now + base::Millis(24h).count();
    CHECK_FALSE(why(at));
    ++at.unix_ms;
    CHECK(why(at) == Staleness::age);
  }
}

TEST_CASE_FIXTURE(Timeline, "pauses double while a host fails alike, and a change ends them") {
  for (const int minutes : {0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 1440, 1440, 1440}) {
    run({.state = HostState::failed});
    CHECK(pause_minutes(present()) == minutes);
  }
  CHECK(pause_minutes({now, Version{"v2", "o1"}, "boot-1"}) == 0);
  CHECK(pause_minutes({now, Version{"v1", "o1"}, "boot-2"}) == 0);
  run({.state = HostState::failed, .boot = "boot-2"});
  CHECK(pause_minutes({now, Version{"v1", "o1"}, "boot-2"}) == 0);
  run({});
  CHECK(n1().failures.empty());
}

TEST_CASE_FIXTURE(Timeline, "drift lasts until a run of the same tasks, or of all, is clean") {
  run({.state = HostState::changed, .check = true});
  run({.check = true, .flags = {"--tags=time"}});
  run({.state = HostState::failed});
  CHECK(drifted_tasks(n1()) == Names{"Write motd"});
  run({.state = HostState::changed});
  CHECK(drifted_tasks(n1()).empty());
  for (const Names& settling : {Names{"--tags=motd"}, Names{}}) {
    run({.state = HostState::changed, .check = true, .flags = {"--tags=motd"}});
    CHECK(drifted_tasks(n1()).size() == 1);
    run({.flags = settling});
    CHECK(drifted_tasks(n1()).empty());
  }
}

TEST_CASE_FIXTURE(Timeline, "a handler stays owed through successes, until it runs") {
  run({.state = HostState::failed, .owes = true});
  run({});
  run({.check = true, .handles = true});
  CHECK(owed_handlers(n1()) == Names{"Restart sshd"});
  run({.handles = true});
  CHECK(owed_handlers(n1()).empty());
}

TEST_CASE_FIXTURE(Timeline, "a clean check or an untouched host does not hide the last state") {
  run({.state = HostState::failed});
  run({.check = true});
  run({.state = HostState::not_run});
  CHECK(last_run(n1()).state == HostState::failed);
  run({.state = HostState::unreachable, .check = true});
  CHECK(last_run(n1()).state == HostState::unreachable);
}

TEST_CASE_FIXTURE(Timeline, "runs give one state in any order, repeated or through other states") {
  std::mt19937 random(18);
  const auto coin = [&] { return random() % 3 == 0; };
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<RunState> runs;
    FleetState in_order;
    for (int count = 0; count < 25; ++count) {
      in_order.add(runs.emplace_back(next_run({.state = all_states[random() % all_states.size()],
                                               .check = coin(),
                                               .flags = coin() ? Names{"--tags=a"} : Names{},
                                               .owes = coin(),
                                               .handles = coin()})));
    }
    std::ranges::shuffle(runs, random);
    FleetState one, other;
    for (const RunState& run : runs) {
      (coin() ? one : other).add(run);
      if (coin()) one.add(run);
    }
    other.forget_unused_runs();
    for (const auto& [key, records] : other.playbooks()) one.add(key, records);
    one.forget_unused_runs();
    in_order.forget_unused_runs();
    REQUIRE(one == in_order);
  }
}

}  // namespace clushible::fleet
