// The TCP connection under libssh2, which reads and writes only through this. Sends never fall
// short and the end of the stream never shows as an error, because libssh2 can resume a short send
// only with the very same call, and forgets the output that it holds once a read fails.
#pragma once

#include <sys/types.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "plan.hpp"
#include "wait.hpp"

namespace clushible::connection {

class Socket {
 public:
  explicit Socket(Loop& loop) : loop_(loop), deadline_(loop) {}

  // Tries each address for `timeout`. `done` gets the last error, or "" once connected.
  void dial(std::vector<Address> addresses, base::Millis timeout,
            std::function<void(const std::string& error)> done);

  int fd() const { return watch_.fd(); }

  // The count of bytes, or -EAGAIN. That is also returned at the end of the stream, and after
  // `turn_bytes` since the last `wait`, so that one connection cannot starve the others.
  ssize_t receive(std::span<char> buffer);
  void queue(std::string_view bytes) { unsent_.append(bytes); }
  void flush();
  bool congested() const;

  std::size_t received() const { return received_; }
  bool ended() const { return ended_; }

  // Sends what is queued and calls back when there is more to do. That starts a new turn.
  void wait(const std::function<void()>& ready);

 private:
  void dial_next(const std::string& error);

  Loop& loop_;
  Timer deadline_;
  Watch watch_;
  std::vector<Address> addresses_;
  base::Millis timeout_{0};
  std::function<void(const std::string&)> dialled_;
  std::string unsent_;
  std::size_t received_ = 0, turn_began_ = 0;
  bool ended_ = false;
};

}  // namespace clushible::connection
