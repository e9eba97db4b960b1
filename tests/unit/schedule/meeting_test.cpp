#include "clushible/schedule/meeting.hpp"

#include <doctest/doctest.h>

using namespace clushible;
using messages::Arrival;
using schedule::Meeting;

namespace {

Meeting meeting_of_two() {
  Meeting meeting;
  meeting.join(0);
  meeting.join(1);
  return meeting;
}

messages::Release released(Meeting& meeting) {
  return std::get<messages::Release>(meeting.take_orders().at(0).second);
}

}  // namespace

TEST_CASE("the lowest key is released once all have arrived") {
  Meeting meeting = meeting_of_two();
  meeting.arrive(0, Arrival{.key = {0, 5}, .count = 3});
  CHECK(meeting.take_orders().empty());
  meeting.arrive(1, Arrival{.key = {0, 4, 0, 1}, .count = 2});
  const auto release = released(meeting);
  CHECK(release.key == messages::Key{0, 4, 0, 1});
  CHECK(release.count == 2);
}

TEST_CASE("a task that runs once goes to the first host, and its batch must not be lost") {
  Meeting meeting = meeting_of_two();
  meeting.arrive(0, Arrival{.key = {0}, .count = 2, .once = 3});
  meeting.arrive(1, Arrival{.key = {0}, .count = 2, .once = 1});
  CHECK(released(meeting).last == 1);
  CHECK_FALSE(meeting.leave(0));
  CHECK(meeting.leave(1));
}

TEST_CASE("a batch that is lost is not waited for, and its hosts are gone for the others") {
  Meeting meeting = meeting_of_two();
  meeting.arrive(0, Arrival{.key = {0}});
  meeting.lose({7});
  meeting.leave(1);
  CHECK(released(meeting).statuses ==
        std::vector<messages::HostStatus>{{7, messages::status_gone}});
}

TEST_CASE("a throttle holds over all batches, in the order of the hosts") {
  Meeting meeting = meeting_of_two();
  meeting.arrive(0, Arrival{.key = {0}, .count = 1, .throttle = 1, .queue = {{1, 11}}});
  meeting.arrive(1, Arrival{.key = {0}, .count = 1, .throttle = 1, .queue = {{0, 10}}});
  CHECK(std::get<messages::Turn>(meeting.take_orders().at(2).second).host == 10);
  CHECK(meeting.take_orders().empty());
  meeting.turned(10);
  CHECK(std::get<messages::Turn>(meeting.take_orders().at(0).second).host == 11);
}

TEST_CASE("max_fail_percentage is judged over the fleet, and must be exceeded") {
  const messages::Tally all_failed{2, 2, 2, false, 10, 20.0};
  CHECK_FALSE(schedule::judge({all_failed, {0, 8, 8, false, 10, 20.0}}).exceeded);
  CHECK(schedule::judge({all_failed, {1, 8, 8, false, 10, 20.0}}) ==
        messages::Verdict{true, true, true});
}

TEST_CASE("a failure limit cannot do without lost hosts of its own round") {
  Meeting meeting = meeting_of_two();
  meeting.begin_round({1, 2});
  meeting.arrive(0, Arrival{.key = {0}, .count = 1, .once = 0, .limit = "the limit"});
  meeting.arrive(1, Arrival{.key = {0}});
  CHECK(released(meeting).count == 1);
  meeting.lose({7});
  CHECK(meeting.obstacle().empty());
  meeting.lose({2});
  CHECK(meeting.obstacle() == std::string("the limit"));
  meeting.begin_round({1, 2});
  CHECK(meeting.obstacle().empty());
}

TEST_CASE("a step that reads other hosts is withheld once any are lost") {
  Meeting meeting = meeting_of_two();
  meeting.arrive(0, Arrival{.key = {0}, .count = 1, .reads = "the read"});
  meeting.lose_variables();
  meeting.leave(1);
  CHECK(meeting.obstacle() == std::string("the read"));
  CHECK(released(meeting).count == 0);
}
