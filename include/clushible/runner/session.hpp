// The session with one runner: it starts /bin/sh there, has that start the embedded launcher, and
// then carries the protocol's lines. Nothing is installed, and the login shell parses none of our
// arguments.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/base/duration.hpp"
#include "clushible/connection/connection.hpp"
#include "clushible/protocol/lines.hpp"
#include "clushible/runner/options.hpp"

namespace clushible::runner {

// A handler must not destroy the session.
struct Listener {
  std::function<void(std::string_view how)> chosen;
  std::function<void(std::string_view line)> heard;
  // `is_clean`: nothing that the launcher started can still be running.
  std::function<void(const std::string& reason, bool is_clean)> ended;
};

class Session {
 public:
  // An empty `name` is this machine. The launcher stops its batches `lease` after its last
  // heartbeat that was echoed.
  Session(boost::asio::io_context& loop, const std::string& name, const connection::Options& way,
          const Options& options, base::Millis lease, Listener listener);

  void send(connection::Bytes line);
  // The launcher then ends all its processes and exits.
  void finish() { connection_->finish_sending(); }
  bool greeted() const { return lines_.greeted(); }

 private:
  void read(std::string_view bytes);
  void ship(const messages::Shipment& shipment);
  void explain(const connection::Closed& closed);

  Listener listener_;
  std::optional<messages::Shipment> shipment_;
  protocol::Lines lines_;
  std::vector<connection::Bytes> unsent_;  // held until the greeting, or the shell would read it
  std::string errors_;                     // the end of its standard error
  std::size_t longest_sent_ = 0;
  std::unique_ptr<connection::Connection> connection_;
};

}  // namespace clushible::runner
