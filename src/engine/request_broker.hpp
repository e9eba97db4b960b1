// Answers the requests from runners that need one answer for the whole run: prompts, the vault
// password and a dynamic inventory. Answers can be secrets, and stay in this object and on the
// connections.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "prompt.hpp"
#include "runner_pool.hpp"

namespace clushible::engine {

class RequestBroker {
 public:
  RequestBroker(RunnerPool& pool, const runner::Options& options, Client& client)
      : pool_(pool), options_(options), client_(client) {}

  // Before any request: gives the answers that another has had.
  void copy_answers(const RequestBroker& other);
  void request(RunnerId runner, const protocol::Request& request);
  void snapshot(RunnerId runner, std::string parcel);
  void lose(RunnerId runner);
  // Reads prompt input, and asks another runner for the inventory if its reader is slow.
  void poll();
  void withdraw_prompts();

  bool is_asking() const { return prompt_.has_value(); }
  bool shares_inventory() const { return !readers_.empty(); }

 private:
  struct Asker {
    RunnerId runner = 0;
    std::uint64_t id = 0;
  };
  struct Topic {
    std::optional<protocol::Reply> reply;
    std::vector<Asker> askers;
  };

  void settle(const std::string& topic, protocol::Reply reply);
  void choose_reader();

  RunnerPool& pool_;
  const runner::Options& options_;
  Client& client_;
  std::map<std::string, Topic> topics_;
  std::deque<protocol::Request> unasked_;  // the first is on the terminal
  std::optional<Prompt> prompt_;
  std::set<RunnerId> readers_;  // of a dynamic inventory; the first result is used
  std::optional<base::Millis> first_asked_at_;
  base::Millis next_reader_at_{0};
  std::map<RunnerId, std::size_t> spent_;
};

}  // namespace clushible::engine
