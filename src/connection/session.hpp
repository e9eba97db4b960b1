// A libssh2 session up to the login: the list of the agent's keys, TCP, key exchange, the check of
// the host key, then the agent's keys and the key files. Each phase has a deadline.
//
// sshd 9.8 and later lock out an address after a few refused logins, so libssh2 and ssh never offer
// the same keys: if only ssh can offer all of them, the session ends before it connects.
#pragma once

#include <libssh2.h>

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "agent.hpp"
#include "failure.hpp"
#include "plan.hpp"
#include "socket.hpp"

namespace clushible::connection {

class Session {
 public:
  // `done` is called once, with nothing after a login. It may destroy the session.
  Session(Loop& loop, Plan plan, base::Millis timeout,
          std::function<void(const std::optional<Failure>&)> done);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  LIBSSH2_SESSION* get() const { return session_; }
  Socket& socket() { return socket_; }
  std::string last_error() const;

 private:
  enum class Phase { list_keys, dial, handshake, login, refused, over };
  struct Credential {
    std::string file, agent_key;  // one of the two
  };
  struct Hooks;

  void open_agent();
  void list_keys();
  void dial();
  void begin_handshake();
  void advance();
  void handshake();
  void login();
  void explain_refusal();
  void wait();
  void finish(const std::optional<Failure>& failure);

  Loop& loop_;
  Plan plan_;
  base::Millis timeout_;
  std::function<void(const std::optional<Failure>&)> done_;
  Socket socket_;
  Timer deadline_;
  std::optional<Agent> agent_;
  std::deque<Credential> credentials_;
  LIBSSH2_SESSION* session_ = nullptr;
  Phase phase_ = Phase::list_keys;
  bool closing_ = false;
  bool unusable_key_ = false;  // libssh2 could not load or offer one
};

}  // namespace clushible::connection
