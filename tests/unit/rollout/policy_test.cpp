#include "clushible/rollout/policy.hpp"

#include <doctest/doctest.h>

#include <set>

#include "sample_run.hpp"

namespace clushible::rollout {

using namespace std::chrono_literals;
using events::HostState;
using events::Outcome;
using Hosts = std::vector<events::HostId>;

TEST_CASE("start delays cover their range") {
  std::set<long> seconds;
  for (std::uint64_t seed = 0; seed < 100; ++seed)
    seconds.insert(start_delay(3999ms, seed).count() / 1000);
  CHECK(seconds == std::set<long>{0, 1, 2, 3});
  CHECK(start_delay(0ms, 1).count() == 0);
}

TEST_CASE("the tolerance is rounded down and never covers all targets") {
  CHECK(tolerated_unreachable({}, 400) == 0);
  CHECK(tolerated_unreachable({{1, true}}, 499) == 4);
  CHECK(tolerated_unreachable({{5, false}}, 400) == 5);
  CHECK(tolerated_unreachable({{5, false}}, 1) == 0);
}

TEST_CASE("the wait for locks ends with the first limit that is set") {
  CHECK(lock_wait_limit(0ms, 0ms).count() == 0);
  CHECK(lock_wait_limit(5ms, 0ms).count() == 5);
  CHECK(lock_wait_limit(0ms, 7ms).count() == 7);
  CHECK(lock_wait_limit(5ms, 7ms).count() == 5);
  CHECK(lock_wait_limit(9ms, 7ms).count() == 7);
}

TEST_CASE("a host stays locked while it may be running a task, or may run again") {
  for (const auto state :
       {HostState::ok, HostState::changed, HostState::unmatched, HostState::failed}) {
    CHECK(can_unlock_early(state, 2));
  }
  for (const auto state : {HostState::timed_out, HostState::lost, HostState::not_run}) {
    CHECK(!can_unlock_early(state, 0));
  }
  CHECK(can_unlock_early(HostState::unreachable, 0));
  CHECK(!can_unlock_early(HostState::unreachable, 1));
}

TEST_CASE("the check of --converge reports no change, and keeps its failures") {
  events::TaskFinished changed{3, 4, Outcome::changed, {"would install", "+x"}};
  hide_predicted_change(changed);
  CHECK(changed.outcome == Outcome::skipped);
  CHECK(changed.detail == events::Detail{});
  CHECK((changed.host == 3 && changed.task == 4));

  events::TaskFinished failed{
      0,
      0,
      Outcome::failed,
      {"broken", "+x", {}, {{"a", Outcome::changed}, {"b", Outcome::failed}}}};
  hide_predicted_change(failed);
  CHECK(failed.outcome == Outcome::failed);
  CHECK(failed.detail == events::Detail{.message = "broken", .items = {{"b", Outcome::failed}}});
}

TEST_CASE("a host has drifted if the check predicted a change, even if it then failed") {
  const auto after_check = [](HostState state, std::uint32_t changes) {
    events::HostEnded ended{0, state, "", true, {.changed = changes}};
    const bool has_drifted = hide_predicted_change(ended);
    CHECK(ended.counted == (changes == 0));
    return std::pair(has_drifted, ended.state);
  };
  CHECK(after_check(HostState::changed, 1) == std::pair(true, HostState::not_run));
  CHECK(after_check(HostState::failed, 1) == std::pair(true, HostState::not_run));
  CHECK(after_check(HostState::failed, 0) == std::pair(false, HostState::failed));
  CHECK(after_check(HostState::ok, 0) == std::pair(false, HostState::ok));
  CHECK(after_check(HostState::unreachable, 1) == std::pair(false, HostState::unreachable));
}

TEST_CASE("failures and timeouts of the check use up --max-failures") {
  events::StateCounts checked{};
  checked[index(HostState::failed)] = 2;
  checked[index(HostState::timed_out)] = 1;
  checked[index(HostState::unreachable)] = 50;
  CHECK(failures_left({5, true}, 100, checked) == 2U);
  CHECK(failures_left({3, false}, 100, checked) == 0U);
  CHECK(!failures_left({2, false}, 100, checked));
}

TEST_CASE("unreachable hosts stop the waves once the whole run has more than it tolerates") {
  test::Script run(5, {.tolerated_unreachable = 1});
  run.end(0, HostState::changed);
  run.end(1, HostState::unreachable);
  const WaveResult first = judge_wave(run.state, {0, 1});
  CHECK(first.ok == Hosts{0});
  CHECK(first.failed == Hosts{1});
  CHECK(first.fatal.empty());

  run.end(2, HostState::unreachable);
  run.end(3, HostState::failed);
  const WaveResult second = judge_wave(run.state, {2, 3, 4});
  CHECK(second.ok.empty());
  CHECK(second.fatal == Hosts{2, 3, 4});
}

}  // namespace clushible::rollout
