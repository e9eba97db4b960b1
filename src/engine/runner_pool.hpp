// The sessions with all runners: connecting, heartbeats, timeouts and reconnecting.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "clushible/engine/engine.hpp"
#include "clushible/protocol/messages.hpp"
#include "clushible/runner/session.hpp"
#include "event_loop.hpp"
#include "policy.hpp"

namespace clushible::engine {

using schedule::RunnerId;

struct Loss {
  std::string reason;
  bool is_clean = false;  // none of its batches can still be running
  bool is_final = false;  // another try would end the same way
};

// What is known from one session.
struct SessionState {
  std::unique_ptr<runner::Session> session;
  std::optional<messages::Probe> probe;
  std::optional<events::ProjectListed> project;
  messages::Ansible ansible;
  protocol::Refusal refusal;
  std::map<std::string, std::string> loaded;  // as in its survey
  bool parsed = false, ready = false, has_exited = false;
  FloodDetector flood;
  base::Millis opened{0}, last_heard{0};
  std::optional<Loss> loss;  // found, but not yet acted on
};

struct PooledRunner : SessionState {
  std::string name, last_loss;
  bool has_joined = false;
  unsigned tries = 0;  // to reach it again
  std::optional<base::Millis> retry_at;
};

class RunnerPool {
 public:
  struct Handlers {
    std::function<void(RunnerId, protocol::Line&&)> heard;
    // The runner's batches may keep running until `safe_at`. Its SessionState is still intact.
    std::function<void(RunnerId, const Loss&, base::Millis safe_at)> lost;
    std::function<void(std::string_view)> inform;
  };

  RunnerPool(boost::asio::io_context& loop, const Setup& setup, Handlers handlers);

  base::Millis now() const;
  std::vector<PooledRunner>& members() { return members_; }
  const std::vector<PooledRunner>& members() const { return members_; }
  PooledRunner& operator[](RunnerId runner) { return members_[runner]; }
  bool any_alive() const;
  bool is_home(RunnerId runner) const { return members_[runner].name == setup_.home; }
  const PooledRunner* configured_home() const;  // null if it is no runner of this run
  const PooledRunner* home() const;             // null too if it is lost
  base::Millis timeout() const { return setup_.engine.runner_timeout; }

  void send(RunnerId runner, connection::Bytes line);
  // To every runner, now and whenever it is reached again.
  void announce_targets(const std::vector<std::string>& targets);
  // Batches may from now on speak of that many more hosts.
  void add_targets(std::size_t count) { targets_ += count; }
  // Marks the runner as lost, which takes effect at the next `remove_dropped`. The first reason
  // counts.
  void drop(RunnerId runner, Loss loss);
  void remove_dropped();
  // Reopens the session of a runner that has had no batch. Not while its own message is being
  // handled.
  void restart(RunnerId runner);
  // Drops runners that have been silent for too long, and reconnects to lost ones.
  void check_timeouts();
  // Adds `span` to all deadlines, for time in which the controller itself read no messages.
  void extend_deadlines(base::Millis span);
  // Tells the runners to exit, and waits briefly for them to clean up.
  void shut_down(EventLoop& event_loop);

 private:
  void finish();
  void open(RunnerId runner);
  void handle(RunnerId runner, std::string_view text);
  void forward(RunnerId sender, const protocol::Letter& letter);
  void handle_final_message(RunnerId runner, protocol::Line&& line);

  boost::asio::io_context& loop_;
  const Setup& setup_;
  Handlers handlers_;
  std::vector<PooledRunner> members_;
  connection::Bytes survey_;
  std::size_t targets_ = 0;
  bool finishing_ = false;
};

}  // namespace clushible::engine
