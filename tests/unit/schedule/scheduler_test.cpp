#include "clushible/schedule/scheduler.hpp"

#include <doctest/doctest.h>

using namespace clushible;
using namespace std::chrono_literals;

namespace {

// Its only host has been granted to attempt 0.
class Granted : public schedule::Scheduler {
 public:
  explicit Granted(std::uint32_t retries = 0)
      : Scheduler(
            {.options = {.retries = retries}, .decision = {}, .targets = {"n0"}, .hosts = {0}},
            {{"r0", schedule::Capacity{}}}) {
    advance(0ms);
    report(0, messages::Claim{0, 1, false, std::vector<events::HostId>{0}});
    advance(0ms);
    REQUIRE(holds(0, 0));
  }

  template <typename What>
  std::vector<What> events_at(base::Millis now) {
    std::vector<What> found;
    for (const schedule::Action& action : advance(now)) {
      const auto* event = std::get_if<events::Event>(&action);
      if (event != nullptr && std::holds_alternative<What>(event->what)) {
        found.push_back(std::get<What>(event->what));
      }
    }
    return found;
  }
};

}  // namespace

TEST_CASE("a host whose grant came too late for a halted batch is not run, rather than lost") {
  Granted scheduler;
  scheduler.stop(schedule::Stop::halt, "enough");
  scheduler.advance(0ms);
  scheduler.report(0, messages::Recap{});
  scheduler.report(0, messages::Closed{});
  const auto ended = scheduler.events_at<events::HostEnded>(0ms);
  REQUIRE(ended.size() == 1);
  CHECK(ended[0].state == events::HostState::not_run);
  CHECK(ended[0].reason == std::string("enough"));
}

TEST_CASE("a retry that waits for a lease says so, once") {
  Granted scheduler(1);
  scheduler.lose(0, "gone", 60s);
  CHECK(scheduler.events_at<events::Notice>(1s).size() == 1);
  CHECK(scheduler.events_at<events::Notice>(2s).empty());
  CHECK_FALSE(scheduler.finished());
}

TEST_CASE("a retry comes after a pause, which doubles up to a minute") {
  Granted scheduler(1);
  scheduler.report(0, messages::Done{.host = 0, .counters = {.unreachable = 1}});
  scheduler.report(0, messages::Recap{});
  scheduler.report(0, messages::Closed{});
  CHECK(scheduler.events_at<events::AttemptStarted>(1s).empty());
  CHECK(scheduler.events_at<events::AttemptStarted>(5999ms).empty());
  CHECK(scheduler.events_at<events::AttemptStarted>(6s).size() == 1);
  CHECK(schedule::Options{}.pause_after(3) == 20s);
  CHECK(schedule::Options{}.pause_after(1000) == 60s);
}

TEST_CASE("held hosts start only as they are released, and a cancel ends them too") {
  schedule::Scheduler scheduler({.targets = {"n0", "n1"}, .hosts = {0, 1}, .holds_hosts = true},
                                {{"r0", schedule::Capacity{}}});
  CHECK(scheduler.advance(0ms).empty());
  scheduler.release({1});
  const auto actions = scheduler.advance(0ms);
  const auto& start = std::get<messages::Start>(std::get<schedule::Send>(actions.at(0)).order);
  CHECK(start.limit == std::vector<events::HostId>{1});
  scheduler.cancel(events::HostState::not_run, "enough");
  int ended = 0;
  for (const schedule::Action& action : scheduler.advance(0ms)) {
    const auto* event = std::get_if<events::Event>(&action);
    ended += event != nullptr && std::holds_alternative<events::HostEnded>(event->what);
  }
  CHECK(ended == 2);
  CHECK(scheduler.finished());
}

TEST_CASE("a run lasts until a lost runner's lease has run out") {
  Granted scheduler;
  scheduler.lose(0, "gone", 60s);
  scheduler.advance(59s);
  CHECK_FALSE(scheduler.finished());
  scheduler.advance(60s);
  CHECK(scheduler.finished());
}

TEST_CASE("a limit on processes holds over the forks that were asked for") {
  messages::Probe probe{.cores = 8, .memory = 1ULL << 36, .descriptors = 1024, .processes = 24};
  const schedule::Capacity capacity = schedule::capacity_of("r0", probe, {.forks = 50}, 0);
  CHECK(capacity.forks == 2);
  CHECK(capacity.processes == 1);
  CHECK(schedule::why_too_small(probe).empty());
  probe.processes = 9;
  CHECK(schedule::why_too_small(probe).starts_with("it may start only 9 more processes"));
}
