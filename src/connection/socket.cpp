#include "socket.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace clushible::connection {
namespace {

constexpr std::size_t turn_bytes = 256 << 10;

}  // namespace

void Socket::dial(std::vector<Address> addresses, base::Millis timeout,
                  std::function<void(const std::string&)> done) {
  addresses_ = std::move(addresses);
  timeout_ = timeout;
  dialled_ = std::move(done);
  deadline_.soon([this] { dial_next("it has no address"); });
}

void Socket::dial_next(const std::string& error) {
  watch_.close();
  deadline_.cancel();
  if (addresses_.empty()) return std::exchange(dialled_, {})(error);
  const auto address = addresses_.front();
  addresses_.erase(addresses_.begin());

  sys::Descriptor descriptor(
      ::socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!descriptor) return dial_next(sys::last_error());
  const int on = 1;
  ::setsockopt(descriptor.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ::setsockopt(descriptor.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  const auto* target = reinterpret_cast<const sockaddr*>(&address.storage);
  if (::connect(descriptor.get(), target, address.size) != 0 && errno != EINPROGRESS) {
    return dial_next(sys::last_error());
  }
  watch_ = Watch(loop_, std::move(descriptor));
  deadline_.after(timeout_,
                  [this] { dial_next("timed out after " + base::format_duration(timeout_)); });
  watch_.when_writable([this] {
    int failure = 0;
    socklen_t size = sizeof failure;
    ::getsockopt(fd(), SOL_SOCKET, SO_ERROR, &failure, &size);
    // A reset comes from a server that took the connection and dropped it, which is for the
    // handshake to find.
    if (failure != 0 && failure != ECONNRESET && failure != EPIPE) {
      return dial_next(std::generic_category().message(failure));
    }
    deadline_.cancel();
    std::exchange(dialled_, {})("");
  });
}

ssize_t Socket::receive(std::span<char> buffer) {
  if (ended_ || received_ - turn_began_ >= turn_bytes) return -EAGAIN;
  const auto got = ::recv(fd(), buffer.data(), buffer.size(), 0);
  ended_ = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
  if (got <= 0) return -EAGAIN;
  received_ += static_cast<std::size_t>(got);
  return got;
}

void Socket::flush() {
  if (unsent_.empty()) return;
  const auto sent = ::send(fd(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (sent >= 0) {
    unsent_.erase(0, static_cast<std::size_t>(sent));
  } else if (errno != EAGAIN && errno != EINTR) {
    unsent_.clear();  // reading will find the end, after what came before it
  }
}

bool Socket::congested() const {
  return unsent_.size() >= turn_bytes;
}

void Socket::wait(const std::function<void()>& ready) {
  const bool held_back = congested();
  flush();
  turn_began_ = received_;
  if (held_back || !unsent_.empty()) watch_.when_writable(ready);
  watch_.when_readable(ready);
}

}  // namespace clushible::connection
