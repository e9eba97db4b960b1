// All that connections need of Asio. Once one of these is destroyed or cancelled, its callback is
// never called, even if it was already due: callbacks may capture `this`.
#pragma once

#include <functional>
#include <memory>

#include "clushible/base/duration.hpp"
#include "clushible/connection/connection.hpp"
#include "clushible/sys/descriptor.hpp"

namespace clushible::connection {

using Loop = boost::asio::io_context;

class Timer {
 public:
  explicit Timer(Loop& loop) : loop_(loop) {}

  // Replaces the alarm that was set before.
  void after(base::Millis delay, std::function<void()> ring);
  void soon(std::function<void()> ring) { after(base::Millis{0}, std::move(ring)); }
  void cancel() { state_.reset(); }

 private:
  struct State;
  Loop& loop_;
  std::shared_ptr<State> state_;
};

// Owns a descriptor and makes it non-blocking.
class Watch {
 public:
  Watch() = default;
  Watch(Loop& loop, sys::Descriptor descriptor);

  int fd() const;
  explicit operator bool() const { return state_ != nullptr; }
  void close() { state_.reset(); }

  // Each calls back once. Asking again before then only replaces the callback.
  void when_readable(std::function<void()> ready);
  void when_writable(std::function<void()> ready);

 private:
  struct State;
  void wait(bool writing, std::function<void()> ready);
  std::shared_ptr<State> state_;
};

}  // namespace clushible::connection
