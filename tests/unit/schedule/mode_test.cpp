#include "clushible/schedule/mode.hpp"

#include <doctest/doctest.h>

#include <ostream>

using namespace clushible;
using messages::Remedy;
using schedule::decide;
using schedule::mode_of;
using schedule::Split;

namespace {

messages::Survey with(Remedy remedy, const std::string& what) {
  return {{{remedy, "site.yml:7", what}}};
}

}  // namespace

TEST_CASE("batches meet only if hosts can observe each other") {
  CHECK(mode_of(decide({}, {}, 9)).name == "uncoordinated");
  CHECK(mode_of(decide(with(Remedy::notice, "hosts: localhost"), {}, 9)).name == "uncoordinated");
  CHECK(mode_of(decide(with(Remedy::meeting, "run_once"), {}, 9)).name == "coordinated");
  CHECK(mode_of(decide({}, {.split = Split::lockstep}, 9)).name == "lockstep");
  CHECK(mode_of(decide({}, {.split = Split::none}, 9)).name == "whole");
}

TEST_CASE("what cannot be coordinated runs whole, and above 500 targets only when asked to") {
  const auto survey = with(Remedy::whole, "meta: refresh_inventory");
  const auto small = decide(survey, {}, 500);
  CHECK(mode_of(small).name == "whole");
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
  CHECK(mode_of(decision).name == "whole");
  CHECK(decision.notices.at(0).text ==
        "running as one batch: ansible-core 2.30.1 has only the basic mode, since X._y is missing; "
        "--split independent splits it anyway");
  CHECK(mode_of(decide(survey, {.split = Split::lockstep}, 9)).name == "whole");

  const auto split = decide(survey, {.split = Split::independent}, 9);
  CHECK(mode_of(split).name == "independent");
  CHECK(split.notices.size() == 1);
}

TEST_CASE("--split independent warns of each hazard") {
  const auto decision = decide(with(Remedy::meeting, "run_once"), {.split = Split::independent}, 9);
  CHECK(mode_of(decision).name == "independent");
  REQUIRE(decision.notices.size() == 1);
  CHECK(decision.notices[0].warning);
}

TEST_CASE("the order is kept only where a host may have to wait, and unless --split free") {
  const auto survey = with(Remedy::order, "a task that singles hosts out");
  CHECK(decide({}, {}, 9).split == Split::free);
  CHECK(decide(survey, {.split = Split::free}, 9).split == Split::free);
  const auto decision = decide(survey, {}, 9);
  CHECK(decision.split == Split::exact);
  CHECK((decision.flows() && decision.needs_all_at_once()));
}

TEST_CASE("what needs the home runner is named, however the run is split") {
  const auto survey = with(Remedy::home, "a local task");
  CHECK(decide(survey, {}, 9).flows());
  CHECK(decide(survey, {.split = Split::none}, 9).needs_home == "a local task at site.yml:7");
}
