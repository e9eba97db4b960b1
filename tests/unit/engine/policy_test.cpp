#include "policy.hpp"

#include <doctest/doctest.h>

namespace clushible::engine {

using namespace std::chrono_literals;

TEST_CASE("heartbeats flood only if they come faster than a launcher sends them") {
  const protocol::Line heartbeat{{}, protocol::Heartbeat{}};
  FloodDetector steady, looping;
  int steady_floods = 0, accepted = 0;
  for (int count = 0; count < 1000; ++count) {
    steady_floods += steady.is_flooding(heartbeat, count * 166ms) ? 1 : 0;
    accepted += looping.is_flooding(heartbeat, 0ms) ? 0 : 1;
  }
  CHECK(steady_floods == 0);
  CHECK(accepted == 100);
  CHECK(!looping.is_flooding({7, events::TaskStarted{}}, 0ms));
}

TEST_CASE("a request out of sequence is a flood") {
  FloodDetector detector;
  CHECK(!detector.is_flooding({{}, protocol::Request{.id = 0}}, 0ms));
  CHECK(!detector.is_flooding({{}, protocol::Request{.id = 1}}, 0ms));
  CHECK(detector.is_flooding({{}, protocol::Request{.id = 1}}, 1h));
}

TEST_CASE("a short --runner-timeout does not cut off a login") {
  CHECK(silence_limit(2s, false) == 10s);
  CHECK(silence_limit(2s, true) == 2s);
  CHECK(silence_limit(60s, false) == 60s);
}

TEST_CASE("the pause before a reconnect doubles up to a minute, and then the runner is given up") {
  CHECK(reconnect_delay(0) == 1s);
  CHECK(reconnect_delay(3) == 8s);
  CHECK(reconnect_delay(19) == 60s);
  CHECK(!reconnect_delay(20));
}

TEST_CASE("the start waits for a late runner only if that could not join later") {
  const auto wait = [](bool meets, schedule::Options options) {
    return wait_for_runners({std::move(options), {.meets = meets}});
  };
  CHECK(wait(false, {}) == 1s);
  CHECK(wait(false, {.nsets = 4}) == 10s);
  CHECK(wait(false, {.distribution = schedule::Distribution::pack}) == 10s);
  CHECK(wait(true, {}) == 10s);
  CHECK(wait(false, {.placement = {{{"n1"}, {}, {"r1"}}}}) == base::Millis::max());
}

TEST_CASE("a boot id is read only from a host that the playbook logged in to, and that answers") {
  CHECK(logs_in("ansible.builtin.copy"));
  CHECK(!logs_in("ansible.builtin.debug"));
  CHECK(!logs_in("set_fact"));
  CHECK(wants_boot_id(events::HostState::changed, true));
  CHECK(wants_boot_id(events::HostState::failed, true));
  CHECK(!wants_boot_id(events::HostState::ok, false));
  CHECK(!wants_boot_id(events::HostState::unreachable, true));
  CHECK(!wants_boot_id(events::HostState::timed_out, true));
}

TEST_CASE("runners that failed alike are folded, and Ansible's own error wins") {
  const auto text = [](const std::vector<RunnerFailure>& failures, bool is_local = false) {
    return std::string(no_runner_error(failures, is_local).what());
  };
  CHECK(text({{"r1", "refused"}, {"r3", "silent"}, {"r2", "refused"}}) ==
        "no usable runner\n  r[1-2]: refused\n  r3: silent");
  CHECK(text({{"r1", "refused"}, {"r2", "bad YAML", true}}) ==
        "Ansible stopped on r2 before any task:\nbad YAML");
  CHECK(text({{"localhost", "no Ansible"}}, true) ==
        "this machine cannot be the runner: no Ansible");
}

}  // namespace clushible::engine
