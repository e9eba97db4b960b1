#include "clushible/rollout/hazards.hpp"

#include <doctest/doctest.h>

namespace clushible::rollout {

TEST_CASE("lint tells the uncoordinated mode from --split independent, and JSON is as released") {
  const schedule::Decision uncoordinated{schedule::Split::free};
  const schedule::Decision independent{schedule::Split::independent};
  CHECK(describe_split({}, uncoordinated, false) ==
        "mode: uncoordinated (no host observes another)\n");
  CHECK(describe_split({}, independent, false) ==
        "mode: independent (each batch is a run of its own)\n");
  CHECK(split_as_json({}, uncoordinated)
            .starts_with("{\n  \"mode\": \"independent\",\n  \"hazards\": []"));
}

TEST_CASE("many hazards with one cause share a line, unless all are asked for") {
  messages::Survey survey;
  for (const char* where : {"a.yml:1", "a.yml:2", "a.yml:3", "a.yml:4"}) {
    survey.hazards.push_back({messages::Remedy::meeting, where, "run_once", "", "once",
                              "runs once, when all batches have arrived"});
  }
  const schedule::Decision decision{.meets = true};
  CHECK(describe_split(survey, decision, false) ==
        "a.yml:1: run_once runs once, when all batches have arrived\n"
        "  also at a.yml:2 and 2 more\n"
        "mode: coordinated (batches meet at these places)\n");
  CHECK(describe_split(survey, decision, true).find("a.yml:4: run_once") != std::string::npos);
}

}  // namespace clushible::rollout
