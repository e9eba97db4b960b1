// The Asio event loop, and the signals that stop a run. It keeps Asio out of the engine's other
// files.
#pragma once

#include <memory>
#include <vector>

#include "clushible/base/duration.hpp"

namespace boost::asio {
class io_context;
}

namespace clushible::engine {

class EventLoop {
 public:
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  boost::asio::io_context& loop();
  // Waits up to `limit` for something to do, and does a bounded amount of it.
  void run_once(base::Millis limit);

  // SIGINT, SIGTERM and, unless it is ignored as under nohup, SIGHUP.
  void catch_signals();
  void release_signals();
  std::vector<int> take_signals();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace clushible::engine
