// What runners ask that must have one answer for the whole run. Answers can be secrets: they stay
// in this object and on the connections.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "prompter.hpp"
#include "roster.hpp"

namespace clushible::engine {

class Questions {
 public:
  Questions(Roster& roster, const runner::Options& options, const Watcher& watcher)
      : roster_(roster), options_(options), watcher_(watcher) {}

  void request(RunnerId runner, const protocol::Request& request);
  void snapshot(RunnerId runner, std::string parcel);
  void lose(RunnerId runner);
  // Goes on with the prompts, and with an inventory whose reader is slow.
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

  Roster& roster_;
  const runner::Options& options_;
  const Watcher& watcher_;
  std::map<std::string, Topic> topics_;
  std::deque<protocol::Request> unasked_;  // the first is on the terminal
  std::optional<Prompt> prompt_;
  std::set<RunnerId> readers_;  // of a dynamic inventory; the first to finish speaks for all
  base::Millis next_reader_at_{0};
  std::map<RunnerId, std::size_t> spent_;
};

}  // namespace clushible::engine
