// One conversation with one runner: it starts /bin/sh there, has that start the embedded launcher,
// and then carries the protocol's lines. Nothing is installed, and no login shell reads our words.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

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
  // An empty `name` is this machine. The launcher stops its batches `lease` after its last beat
  // that was echoed.
  Session(boost::asio::io_context& loop, const std::string& name, const connection::Options& way,
          const Options& options, base::Millis lease, Listener listener);

  void send(std::string line);
  // The launcher then ends all that it started, and leaves.
  void finish() { connection_->finish_sending(); }
  bool greeted() const { return lines_.greeted(); }

 private:
  void read(std::string_view bytes);
  void ship(const model::Shipment& shipment);
  void explain(const connection::Closed& closed);

  Listener listener_;
  std::optional<model::Shipment> shipment_;
  protocol::Lines lines_;
  std::string unsent_;  // until the greeting, since the shell would swallow it
  std::string errors_;  // the end of its standard error
  std::size_t longest_sent_ = 0;
  std::unique_ptr<connection::Connection> connection_;
};

}  // namespace clushible::runner
