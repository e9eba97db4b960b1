#include "clushible/schedule/scheduler.hpp"

#include <doctest/doctest.h>

using namespace clushible;
using namespace std::chrono_literals;

namespace {

// Its only host has been granted to attempt 0.
class Granted : public schedule::Scheduler {
 public:
  explicit Granted(std::uint32_t retries = 0)
      : Scheduler({.options = {.retries = retries},
                   .decision = {.mode = schedule::Mode::independent},
                   .targets = {"n0"},
                   .hosts = {0}},
                  {{"r0", schedule::Capacity{}}}) {
    advance(0ms);
    report(0, model::Claim{0, 1, false, std::vector<model::HostId>{0}});
    advance(0ms);
    REQUIRE(holds(0, 0));
  }

  template <typename What>
  std::vector<What> events_at(base::Millis now) {
    std::vector<What> found;
    for (const schedule::Action& action : advance(now)) {
      const auto* event = std::get_if<model::Event>(&action);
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
  scheduler.report(0, model::Recap{});
  scheduler.report(0, model::Closed{});
  const auto ended = scheduler.events_at<model::HostEnded>(0ms);
  REQUIRE(ended.size() == 1);
  CHECK(ended[0].state == model::HostState::not_run);
  CHECK(ended[0].reason == std::string("enough"));
}

TEST_CASE("a retry that waits for a lease says so, once") {
  Granted scheduler(1);
  scheduler.lose(0, "gone", 60s);
  CHECK(scheduler.events_at<model::Notice>(1s).size() == 1);
  CHECK(scheduler.events_at<model::Notice>(2s).empty());
  CHECK_FALSE(scheduler.finished());
}
