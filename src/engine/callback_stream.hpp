// The one process that runs the site's callbacks, and gets the results of all batches. It is on
// this machine if that has the runners' release of Ansible, and otherwise on a runner.
#pragma once

#include <optional>
#include <string>

#include "request_broker.hpp"

namespace clushible::engine {

class CallbackStream {
 public:
  CallbackStream(boost::asio::io_context& loop, const Setup& setup, RunnerPool& runners,
                 Client& client)
      : loop_(loop), setup_(setup), runners_(runners), client_(client) {}

  // Unless this machine is the runner anyway, starts an Ansible here.
  void open(const std::string& release, const RequestBroker& answers);
  bool is_opening() const;
  // Starts the callbacks: here, or else on the home runner, or else on any.
  void start(const std::string& home);
  bool is_starting() const { return pool_ != nullptr && !is_ready_ && !ending_; }
  // Empty unless they have ended before their time.
  std::string fault() const { return ending_.value_or(""); }

  void send(events::AttemptId attempt, const messages::Results& results);
  void pass(const messages::Key& mark);
  void end();
  bool is_open() const { return pool_ != nullptr && !ending_; }

  // False if the message is not from the callbacks.
  bool handle(const RunnerPool& pool, RunnerId runner, protocol::Message& message);
  void lose(const RunnerPool& pool, RunnerId runner, const std::string& reason);
  void tick();
  void extend_deadlines(base::Millis span);
  void shut_down(EventLoop& event_loop);

 private:
  void hear_locally(protocol::Line&& line);
  void write(const messages::CallbackOutput& output);
  void send(std::string line);

  boost::asio::io_context& loop_;
  Setup setup_;
  RunnerPool& runners_;
  Client& client_;
  std::string release_;
  std::optional<RunnerPool> local_;
  std::optional<RequestBroker> requests_;
  std::string why_not_local_;  // if this machine has an Ansible that will not do

  RunnerPool* pool_ = nullptr;
  RunnerId runner_ = 0;
  messages::Key mark_;
  std::optional<std::string> ending_;
  bool is_ready_ = false, is_writing_ = false;
};

}  // namespace clushible::engine
