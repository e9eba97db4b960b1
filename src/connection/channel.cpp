#include "channel.hpp"

#include <array>
#include <utility>

#include "clushible/base/text.hpp"
#include "session.hpp"
#include "streams.hpp"

namespace clushible::connection {
namespace {

class Channel final : public Connection {
 public:
  Channel(Loop& loop, Plan plan, base::Millis timeout, std::string command, Handlers handlers,
          std::function<void(const Failure&)> failed)
      : command_(std::move(command)),
        listener_(std::move(handlers)),
        failed_(std::move(failed)),
        wake_(loop) {
    session_.emplace(loop, std::move(plan), timeout,
                     [this](const auto& failure) { failure ? fail(*failure) : start(); });
  }

  void send(Bytes bytes) override {
    outbox_.push(std::move(bytes));
    if (running_) wake_.soon([this] { pump(); });
  }

  std::size_t unsent() const override { return outbox_.size(); }

  void finish_sending() override {
    outbox_.finish();
    if (running_) wake_.soon([this] { pump(); });
  }

 private:
  void start() {
    auto* session = session_->get();
    if (channel_ == nullptr) channel_ = libssh2_channel_open_session(session);
    const int result = channel_ == nullptr ? libssh2_session_last_errno(session)
                                           : libssh2_channel_process_startup(
                                                 channel_, "exec", 4, command_.data(),
                                                 static_cast<unsigned>(command_.size()));
    running_ = result == 0;
    if (running_) return pump();
    if (result == LIBSSH2_ERROR_EAGAIN && !session_->socket().ended()) {
      return session_->socket().wait([this] { start(); });
    }
    fail({"the server started no command: " + session_->last_error(), Next::use_program});
  }

  // Any call into libssh2 can take another stream's data off the socket. So this sweeps them all
  // until a sweep moves nothing, and only then is it safe to wait.
  void pump() {
    auto& socket = session_->socket();
    for (bool moved = true; moved;) {
      const auto received = socket.received();
      moved = write();
      for (const int stream : {0, SSH_EXTENDED_DATA_STDERR}) {
        std::array<char, 65536> buffer;
        const auto got = libssh2_channel_read_ex(channel_, stream, buffer.data(), buffer.size());
        if (got <= 0) {
          moved = breaks(got) || moved;
          continue;
        }
        const std::string_view bytes(buffer.data(), static_cast<std::size_t>(got));
        if (!(stream == 0 ? listener_.output(bytes) : listener_.errors(bytes))) return;
        moved = true;
      }
      if (broken_.empty() && libssh2_channel_eof(channel_) == 1) {
        const int result = libssh2_channel_wait_closed(channel_);
        if (result == 0) return close(how_it_exited());
        moved = breaks(result) || moved;
      }
      moved = moved || socket.received() != received;
    }
    if (broken_.empty() && !socket.ended()) return socket.wait([this] { pump(); });
    const auto why = broken_.empty() ? session_->last_error() : broken_;
    close({.opened = true, .reason = "the connection was lost: " + why});
  }

  bool write() {
    if (input_ended_ || session_->socket().congested()) return false;
    if (outbox_.empty() && !outbox_.finished()) return false;
    if (outbox_.empty()) {
      const int result = libssh2_channel_send_eof(channel_);
      input_ended_ = result != LIBSSH2_ERROR_EAGAIN;
      return input_ended_;
    }
    const auto bytes = outbox_.front();
    const auto sent = libssh2_channel_write(channel_, bytes.data(), bytes.size());
    if (sent > 0) outbox_.consume(static_cast<std::size_t>(sent));
    if (sent < 0 && sent != LIBSSH2_ERROR_EAGAIN) {
      input_ended_ = true;
      if (sent != LIBSSH2_ERROR_CHANNEL_CLOSED) breaks(sent);
    }
    return sent > 0 || input_ended_;
  }

  // Whether `result` is the first error. Output that libssh2 holds can still be read after it.
  bool breaks(ssize_t result) {
    if (result >= 0 || result == LIBSSH2_ERROR_EAGAIN || !broken_.empty()) return false;
    broken_ = session_->last_error();
    return true;
  }

  // libssh2 gives status 0 after a signal.
  Closed how_it_exited() {
    char* signal = nullptr;
    libssh2_channel_get_exit_signal(channel_, &signal, nullptr, nullptr, nullptr, nullptr, nullptr);
    if (signal == nullptr) {
      return {.opened = true, .status = libssh2_channel_get_exit_status(channel_)};
    }
    const auto name = base::printable(signal);
    libssh2_free(session_->get(), signal);
    return {.opened = true, .reason = "the command was killed by SIG" + name};
  }

  void close(const Closed& closed) {
    running_ = false;
    wake_.cancel();
    session_.reset();
    listener_.closed(closed);
  }

  void fail(const Failure& failure) {
    session_.reset();
    std::exchange(failed_, {})(failure);
  }

  std::string command_;
  Listener listener_;
  std::function<void(const Failure&)> failed_;
  Timer wake_;
  Outbox outbox_;
  std::optional<Session> session_;
  LIBSSH2_CHANNEL* channel_ = nullptr;  // freed with the session
  bool running_ = false, input_ended_ = false;
  std::string broken_;
};

}  // namespace

std::unique_ptr<Connection> start_libssh2(Loop& loop, Plan plan, base::Millis timeout,
                                          std::string command, Handlers handlers,
                                          std::function<void(const Failure&)> failed) {
  return std::make_unique<Channel>(loop, std::move(plan), timeout, std::move(command),
                                   std::move(handlers), std::move(failed));
}

}  // namespace clushible::connection
