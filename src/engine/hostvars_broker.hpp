// Routes reads of other hosts' variables between batches. A query goes to every batch, which
// answers for its own hosts. The answers are cached until the next meeting, however many runners
// ask.
//
// A large value stays with its batch and is fetched in pieces. Such a query has the key
// "piece/ATTEMPT", goes only to that batch, and is not cached.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "clushible/protocol/messages.hpp"
#include "clushible/schedule/partition.hpp"

namespace clushible::engine {

using schedule::RunnerId;

class HostvarsBroker {
 public:
  using Attempts = std::vector<std::pair<events::AttemptId, RunnerId>>;
  using Send = std::function<void(RunnerId, std::string line)>;

  explicit HostvarsBroker(Send send) : send_(std::move(send)) {}

  void request(RunnerId runner, const protocol::Request& request, const Attempts& live);
  void answer(events::AttemptId attempt, protocol::Answer answer);
  // An attempt that has ended is not waited for.
  void end_attempt(events::AttemptId attempt);
  void lose(RunnerId runner);

 private:
  struct Query {
    std::string key, question;
    std::map<events::AttemptId, std::optional<std::string>> parcels;
    std::size_t missing = 0;
    std::vector<std::pair<RunnerId, std::uint64_t>> askers;
  };

  void forget_answered(const std::string& key);
  void reply_if_whole(Query& query);

  Send send_;
  std::map<std::uint64_t, Query> queries_;
  std::uint64_t next_ = 0;
};

}  // namespace clushible::engine
