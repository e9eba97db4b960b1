#include "clushible/schedule/mode.hpp"

#include <doctest/doctest.h>

using namespace clushible;
using messages::HazardKind;
using schedule::decide;
using schedule::Mode;
using schedule::Split;

namespace {

messages::Survey with(HazardKind kind, const std::string& what) {
  return {{{kind, "site.yml:7", what}}};
}

}  // namespace

TEST_CASE("batches meet only if hosts can observe each other") {
  CHECK(decide({}, {}, 9).mode == Mode::uncoordinated);
  CHECK(decide(with(HazardKind::skipped, "hosts: localhost"), {}, 9).mode == Mode::uncoordinated);
  CHECK(decide(with(HazardKind::once, "run_once"), {}, 9).mode == Mode::coordinated);
  CHECK(decide({}, {.split = Split::lockstep}, 9).mode == Mode::lockstep);
  CHECK(decide({}, {.split = Split::none}, 9).mode == Mode::whole);
}

TEST_CASE("what cannot be coordinated runs whole, and above 500 targets only when asked to") {
  const auto survey = with(HazardKind::whole, "meta: refresh_inventory");
  const auto small = decide(survey, {}, 500);
  CHECK(small.mode == Mode::whole);
  CHECK(small.refusal.empty());
  CHECK(small.notices.at(0).text ==
        "running as one batch: meta: refresh_inventory at site.yml:7 cannot be shared between "
        "batches; --split independent splits it anyway");
  CHECK_FALSE(decide(survey, {}, 501).refusal.empty());
  CHECK(decide(survey, {.split = Split::exact}, 501).refusal.empty());
}

TEST_CASE("the basic mode splits only when asked to, and says so") {
  const messages::Survey survey{
      .ansible = {"2.30.1", messages::RunnerMode::basic, "X._y is missing"}};
  const auto decision = decide(survey, {}, 9);
  CHECK(decision.mode == Mode::whole);
  CHECK(decision.notices.at(0).text ==
        "running as one batch: ansible-core 2.30.1 has only the basic mode, since X._y is missing; "
        "--split independent splits it anyway");
  CHECK(decide(survey, {.split = Split::lockstep}, 9).mode == Mode::whole);

  const auto split = decide(survey, {.split = Split::independent}, 9);
  CHECK(split.mode == Mode::independent);
  CHECK(split.notices.size() == 1);
}

TEST_CASE("--split independent warns of each hazard") {
  const auto decision =
      decide(with(HazardKind::once, "run_once"), {.split = Split::independent}, 9);
  CHECK(decision.mode == Mode::independent);
  REQUIRE(decision.notices.size() == 1);
  CHECK(decision.notices[0].warning);
}
