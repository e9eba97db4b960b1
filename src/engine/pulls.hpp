// A batch that reads other hosts' variables asks for them by name. Every batch answers for its own
// hosts, once for each question between two meetings, however many runners ask.
//
// A large parcel stays with its batch, and is pulled from there piece by piece. Such a pull has the
// key "piece/ATTEMPT", goes to that batch alone, and is not kept for later askers.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "roster.hpp"

namespace clushible::engine {

class Pulls {
 public:
  using Attempts = std::vector<std::pair<model::AttemptId, RunnerId>>;

  explicit Pulls(Roster& roster) : roster_(roster) {}

  void request(RunnerId runner, const protocol::Request& request, const Attempts& live);
  void answer(model::AttemptId attempt, protocol::Answer answer);
  // An attempt that has ended is not waited for.
  void excuse(model::AttemptId attempt);
  void lose(RunnerId runner);

 private:
  struct Pull {
    std::string key, question;
    std::map<model::AttemptId, std::optional<std::string>> parcels;
    std::size_t missing = 0;
    std::vector<std::pair<RunnerId, std::uint64_t>> askers;
  };

  void forget_answered(const std::string& key);
  void reply_if_whole(Pull& pull);

  Roster& roster_;
  std::map<std::uint64_t, Pull> pulls_;
  std::uint64_t next_ = 0;
};

}  // namespace clushible::engine
