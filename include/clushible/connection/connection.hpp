// A connection to a runner: it starts one command there and gives its streams. One Asio thread
// drives all connections, and no call here blocks it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "clushible/connection/bytes.hpp"
#include "clushible/connection/options.hpp"

namespace boost::asio {
class io_context;
}

namespace clushible::connection {

struct Closed {
  bool opened = false;        // whether the command was ever started
  std::optional<int> status;  // its exit status, if that is known
  std::string reason;         // what went wrong and how to fix it; empty after a plain exit
};

// Handlers are called from the loop, never from inside a call to the connection. A handler may
// destroy the connection. `closed` comes once, after all output.
struct Handlers {
  std::function<void(std::string_view how)> chosen;  // which kind is used and why, for -v
  std::function<void(std::string_view bytes)> output;
  std::function<void(std::string_view bytes)> errors;
  std::function<void(const Closed&)> closed;
};

// Destroying a connection drops it at once: no handler is called afterwards, the command sees end
// of file on its input, and nothing of it keeps the loop running.
class Connection {
 public:
  virtual ~Connection() = default;

  // Queues bytes for the command's standard input, also before the connection is open.
  virtual void send(Bytes bytes) = 0;
  // How many of them still wait here.
  virtual std::size_t unsent() const = 0;
  // Ends that input once the queue is sent.
  virtual void finish_sending() = 0;
};

// Runs `program`, a path with no arguments, on `runner`.
std::unique_ptr<Connection> connect(boost::asio::io_context& loop, const std::string& runner,
                                    const std::string& program, const Options& options,
                                    Handlers handlers);

// Runs `program` on this machine.
std::unique_ptr<Connection> connect_locally(boost::asio::io_context& loop,
                                            const std::string& program, Handlers handlers);

}  // namespace clushible::connection
