#include "wait.hpp"

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <utility>

namespace clushible::connection {

namespace asio = boost::asio;

struct Timer::State {
  explicit State(Loop& loop) : timer(loop) {}
  asio::steady_timer timer;
};

void Timer::after(base::Millis delay, std::function<void()> ring) {
  state_ = std::make_shared<State>(loop_);
  state_->timer.expires_after(delay);
  state_->timer.async_wait([state = std::weak_ptr(state_), ring = std::move(ring)](auto) {
    if (!state.expired()) ring();
  });
}

struct Watch::State {
  State(Loop& loop, int fd) : stream(loop, fd) {}
  asio::posix::stream_descriptor stream;
  std::array<std::function<void()>, 2> waiting;  // to read, to write
};

Watch::Watch(Loop& loop, sys::Descriptor descriptor)
    : state_(std::make_shared<State>(loop, descriptor.release())) {
  state_->stream.native_non_blocking(true);
}

int Watch::fd() const {
  return state_->stream.native_handle();
}

void Watch::when_readable(std::function<void()> ready) {
  wait(false, std::move(ready));
}

void Watch::when_writable(std::function<void()> ready) {
  wait(true, std::move(ready));
}

void Watch::wait(bool writing, std::function<void()> ready) {
  const std::size_t slot = writing ? 1 : 0;
  if (std::exchange(state_->waiting[slot], std::move(ready))) return;
  using Stream = asio::posix::stream_descriptor;
  state_->stream.async_wait(writing ? Stream::wait_write : Stream::wait_read,
                            [state = std::weak_ptr(state_), slot](auto) {
                              if (state.expired()) return;
                              const auto callback = std::exchange(state.lock()->waiting[slot], {});
                              callback();
                            });
}

}  // namespace clushible::connection
