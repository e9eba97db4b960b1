#include "hostvars_broker.hpp"

#include <doctest/doctest.h>

namespace clushible::engine {
namespace {

using Sent = std::vector<std::pair<RunnerId, std::string>>;

// Attempt 5 runs on runner 0, and attempt 6 on runner 1.
struct TwoBatches {
  void ask(RunnerId runner, std::uint64_t id, std::string key) {
    broker.request(runner, {id, protocol::Request::Kind::pull, std::move(key), "n1"},
                   {{5, 0}, {6, 1}});
  }

  Sent take() { return std::exchange(sent, {}); }

  Sent sent;
  HostvarsBroker broker{
      [this](RunnerId runner, std::string line) { sent.emplace_back(runner, std::move(line)); }};
};

Sent both_queried(std::uint64_t id) {
  return {{0, protocol::encode_query(5, id, "n1")}, {1, protocol::encode_query(6, id, "n1")}};
}

Sent replied(RunnerId runner, std::uint64_t id, std::vector<std::string> parcels) {
  return {{runner, protocol::encode_reply(id, std::move(parcels))}};
}

}  // namespace

TEST_CASE_FIXTURE(TwoBatches, "each batch is asked once between two meetings") {
  ask(0, 10, "first");
  CHECK(take() == both_queried(0));
  broker.answer(6, {0, "b"});
  broker.answer(6, {0, "a repeated answer"});
  CHECK(take().empty());
  broker.answer(5, {0, "a"});
  CHECK(take() == replied(0, 10, {"a", "b"}));
  ask(1, 20, "first");
  CHECK(take() == replied(1, 20, {"a", "b"}));
  ask(1, 21, "second");
  CHECK(take() == both_queried(1));
}

TEST_CASE_FIXTURE(TwoBatches, "an ended batch is not waited for, and a lost runner gets no reply") {
  ask(0, 10, "first");
  ask(1, 20, "first");
  CHECK(take() == both_queried(0));
  broker.answer(5, {0, "a"});
  broker.lose(1);
  broker.end_attempt(6);
  CHECK(take() == replied(0, 10, {"a"}));
}

TEST_CASE_FIXTURE(TwoBatches, "a piece of a large value is asked of its own batch only") {
  ask(0, 10, "piece/6");
  CHECK(take() == Sent{{1, protocol::encode_query(6, 0, "n1")}});
  broker.answer(5, {0, "not its piece"});
  broker.answer(6, {0, "piece"});
  CHECK(take() == replied(0, 10, {"piece"}));
}

}  // namespace clushible::engine
