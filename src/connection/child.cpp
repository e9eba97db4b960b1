#include "child.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <thread>

#include "clushible/base/error.hpp"
#include "clushible/sys/process.hpp"
#include "streams.hpp"

namespace clushible::connection {
namespace {

class ChildConnection final : public Connection {
 public:
  ChildConnection(Loop& loop, std::vector<std::string> argv, OnDrop on_drop, std::string how,
                  Handlers handlers)
      : loop_(loop),
        argv_(std::move(argv)),
        on_drop_(on_drop),
        listener_(std::move(handlers)),
        timer_(loop) {
    timer_.soon([this, how = std::move(how)] {
      if (how.empty() || listener_.chosen(how)) start();
    });
  }

  ~ChildConnection() override {
    if (pid_ < 0) return;
    if (on_drop_ == OnDrop::kill) ::kill(-pid_, SIGKILL);
    try {
      std::thread([pid = pid_] { ::waitpid(pid, nullptr, 0); }).detach();
    } catch (const std::system_error&) {
      // Without a thread to spare, the child stays a zombie until this program ends.
    }
  }

  void send(Bytes bytes) override {
    outbox_.push(std::move(bytes));
    feed();
  }

  std::size_t unsent() const override { return outbox_.size(); }

  void finish_sending() override {
    outbox_.finish();
    feed();
  }

 private:
  void start() {
    sys::Child child;
    try {
      child = sys::spawn({argv_});
    } catch (const base::Error& error) {
      return listener_.closed({.reason = error.what()});
    }
    pid_ = child.pid;
    input_ = Watch(loop_, std::move(child.input));
    output_ = Watch(loop_, std::move(child.output));
    errors_ = Watch(loop_, std::move(child.errors));
    feed();
    listen(output_);
    listen(errors_);
  }

  void feed() {
    while (input_ && !outbox_.empty()) {
      const auto bytes = outbox_.front();
      const auto sent = ::write(input_.fd(), bytes.data(), bytes.size());
      if (sent >= 0) {
        outbox_.consume(static_cast<std::size_t>(sent));
      } else if (errno == EAGAIN || errno == EINTR) {
        return input_.when_writable([this] { feed(); });
      } else {
        outbox_ = {};
        outbox_.finish();
      }
    }
    if (outbox_.finished()) input_.close();
  }

  // One read at a time, so that a child that floods cannot starve the other connections.
  void listen(Watch& stream) {
    stream.when_readable([this, &stream] {
      if (!read_once(stream)) return;
      if (stream) return listen(stream);
      if (&stream == &output_) reap(base::Millis{1});
    });
  }

  // False if the connection is gone.
  bool read_once(Watch& stream) {
    std::array<char, 65536> buffer;
    const auto got = ::read(stream.fd(), buffer.data(), buffer.size());
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) stream.close();
    if (got <= 0) return true;
    const std::string_view bytes(buffer.data(), static_cast<std::size_t>(got));
    return &stream == &output_ ? listener_.output(bytes) : listener_.errors(bytes);
  }

  // The end of standard error is not awaited: a proxy that ssh started may hold it open.
  void reap(base::Millis timeout) {
    int status = 0;
    const pid_t reaped = ::waitpid(pid_, &status, WNOHANG);
    if (reaped == 0) {
      return timer_.after(timeout,
                          [this, timeout] { reap(std::min(timeout * 2, base::Millis{200})); });
    }
    pid_ = -1;
    if (errors_ && !read_once(errors_)) return;
    errors_.close();
    input_.close();
    Closed closed{.opened = true};
    if (reaped > 0 && WIFEXITED(status)) closed.status = WEXITSTATUS(status);
    if (reaped > 0 && WIFSIGNALED(status)) {
      closed.reason = fmt::format("'{}' was killed by signal {}", argv_[0], WTERMSIG(status));
    }
    listener_.closed(closed);
  }

  Loop& loop_;
  std::vector<std::string> argv_;
  OnDrop on_drop_;
  Listener listener_;
  Timer timer_;
  Outbox outbox_;
  pid_t pid_ = -1;
  Watch input_, output_, errors_;
};

}  // namespace

std::unique_ptr<Connection> start_child(Loop& loop, std::vector<std::string> argv, OnDrop on_drop,
                                        std::string how, Handlers handlers) {
  return std::make_unique<ChildConnection>(loop, std::move(argv), on_drop, std::move(how),
                                           std::move(handlers));
}

}  // namespace clushible::connection
