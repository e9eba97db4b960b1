#include "clushible/state/run_state.hpp"

#include <doctest/doctest.h>

#include "clushible/state/narrowing.hpp"
#include "sample_run.hpp"

namespace clushible::state {

using namespace events;

namespace {

int status_of(const std::vector<HostState>& states, const RunStarted& run = {}, int signal = 0) {
  test::Script script(states.size(), run);
  for (HostId id = 0; id < states.size(); ++id) script.end(id, states[id]);
  script.add(RunEnded{signal});
  return script.state.exit_status();
}

}  // namespace

TEST_CASE("the exit status is the first of 2, 3, 4 and 5 that applies") {
  using enum HostState;
  CHECK(status_of({ok, changed, unmatched}) == 0);
  CHECK(status_of({changed, unreachable, lost, failed}, {.fail_on_change = true}) == 2);
  for (const auto state : {timed_out, lost, not_run, locked}) {
    CHECK(status_of({unreachable, state}) == 3);
  }
  CHECK(status_of({changed, unreachable}, {.fail_on_change = true}) == 4);
  CHECK(status_of({ok, changed}, {.fail_on_change = true}) == 5);
  CHECK(status_of({ok, locked}, {.skip_locked = true}) == 0);
  CHECK(status_of({unreachable}, {.tolerated_unreachable = 1}) == 0);
  CHECK(status_of({unreachable, unreachable}, {.tolerated_unreachable = 1}) == 4);
  CHECK(status_of({failed}, {}, 15) == 143);
}

TEST_CASE("a task that notifies and was cut off is in doubt until it changes the host") {
  test::Script run(3);
  run.add(TaskSeen{.name = "configure", .notifies = true});
  run.attempt("svc1", 0, 3);
  run.result(0, 0, Outcome::ok);
  run.result(1, 0, Outcome::timed_out);
  run.add(TaskStarted{2, 0});
  CHECK(run.state.unanswered_tasks().at(0).second == std::vector<HostId>{1, 2});
  run.attempt("svc2", 1, 2);
  run.result(1, 0, Outcome::changed);
  run.result(2, 0, Outcome::ok);
  CHECK(run.state.unanswered_tasks().at(0).second == std::vector<HostId>{2});
}

TEST_CASE("silence is never success") {
  test::Script run(2);
  run.attempt("svc1", 0, 2);
  run.result(0, run.task("only"), Outcome::ok);
  run.add(RunEnded{});
  CHECK(run.state.hosts()[0].state == HostState::lost);
  CHECK(run.state.hosts()[1].state == HostState::not_run);
  CHECK(run.state.exit_status() == 3);
}

TEST_CASE("a host starts afresh in a later attempt, but keeps its changes and owed handlers") {
  test::Script run(1);
  const auto task = run.task("config");
  const auto handler = run.task("restart", true);
  run.attempt("svc1", 0, 1);
  run.result(0, task, Outcome::changed);
  run.add(HandlerNotified{0, handler});
  run.result(0, handler, Outcome::unreachable, {"gone"});
  run.end(0, HostState::unreachable);
  run.attempt("svc2", 0, 1);
  run.result(0, task, Outcome::ok);
  run.end(0, HostState::ok);

  const auto& host = run.state.hosts()[0];
  CHECK(host.counters == Counters{.ok = 1});
  CHECK_FALSE(host.failure);
  CHECK(run.state.runner_of(host) == "svc2");
  REQUIRE(run.state.findings().groups().size() == 1);
  CHECK(run.state.findings().groups()[0].finding->outcome == Outcome::changed);
  CHECK(host.earlier_changes == 1);
  CHECK(host.owed == std::vector{handler});
  CHECK(run.state.exit_status() == 3);
  CHECK(run.state.unfinished() == std::vector<HostId>{0});
}

TEST_CASE("a host that moves before it starts was in one attempt only") {
  test::Script run(3);
  run.attempt("svc1", 0, 3);
  run.result(0, run.task("first"), Outcome::ok);
  run.add(HostsAdopted{run.attempt("svc2", 0, 1), {2}});
  CHECK(run.state.attempts()[0].hosts == std::vector<HostId>{0, 1});
  CHECK(run.state.attempts()[1].hosts == std::vector<HostId>{0, 2});
  CHECK(run.state.hosts()[0].attempts == 2);
  CHECK(run.state.hosts()[2].attempts == 1);
}

TEST_CASE("hosts that skip a task do not make it look quick") {
  test::Script run(2);
  const auto task = run.task("drivers");
  run.result(0, task, Outcome::skipped);
  run.result(1, task, Outcome::changed, {}, base::Millis{8000});
  CHECK(run.state.tasks()[task].mean() == base::Millis{8000});
}

TEST_CASE("events about unknown hosts, tasks and attempts are ignored") {
  test::Script run(1);
  run.add(AttemptStarted{7, "svc1", {0}});
  run.add(AttemptEnded{0});
  run.add(TaskSeen{3, "out of order"});
  run.result(0, 3, Outcome::failed);
  run.result(9, run.task("known"), Outcome::failed);
  run.end(9, HostState::ok);
  CHECK(run.state.attempts().empty());
  CHECK(run.state.tasks().size() == 1);
  CHECK(run.state.hosts_in(HostState::not_run) == std::vector<HostId>{0});
}

TEST_CASE("a narrowed run keeps all about its hosts, and nothing about others") {
  const auto whole = test::sample_run();
  const Narrowing narrow(whole.state, {4, 8});
  RunState part;
  for (const auto& event : whole.events) {
    if (const auto kept = narrow(event)) part.apply(*kept);
  }
  CHECK(part.run().targets == std::vector<std::string>{"n5", "n9"});
  CHECK(part.hosts()[0].counters == whole.state.hosts()[4].counters);
  CHECK(part.hosts()[1].state == HostState::unreachable);
  CHECK(part.runner_of(part.hosts()[1]) == "svc1");
  CHECK(part.folded(part.owed_handlers().at(0).second) == "n5");
}

}  // namespace clushible::state
