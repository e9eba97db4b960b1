#include "event_loop.hpp"

#include <sys/resource.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <chrono>
#include <csignal>
#include <utility>

namespace clushible::engine {
namespace {

namespace asio = boost::asio;

constexpr int handlers_per_turn = 64;
constexpr base::Millis longest_work{20};  // in one call, so that timers and signals are not starved
constexpr rlim_t wanted_descriptors = 16384;

// Each runner takes up to four, and the usual soft limit is 1,024.
void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < wanted_descriptors) {
    limit.rlim_cur = std::min(limit.rlim_max, wanted_descriptors);
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }
}

}  // namespace

struct EventLoop::Parts {
  asio::io_context loop;
  asio::executor_work_guard<asio::io_context::executor_type> work{loop.get_executor()};
  asio::signal_set signals{loop};
  std::vector<int> caught;

  void await_signal() {
    signals.async_wait([this](const boost::system::error_code& error, int number) {
      if (error) return;
      caught.push_back(number);
      await_signal();
    });
  }
};

EventLoop::EventLoop() : parts_(std::make_unique<Parts>()) {
  raise_descriptor_limit();
  parts_->await_signal();
}

EventLoop::~EventLoop() = default;

asio::io_context& EventLoop::loop() {
  return parts_->loop;
}

void EventLoop::run_once(base::Millis limit) {
  parts_->loop.run_one_for(limit);
  const auto end = std::chrono::steady_clock::now() + longest_work;
  for (int count = 0; count < handlers_per_turn && std::chrono::steady_clock::now() < end;
       ++count) {
    if (parts_->loop.poll_one() == 0) break;
  }
}

void EventLoop::catch_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    ::sigaction(number, nullptr, &action);
    if (number != SIGHUP || action.sa_handler != SIG_IGN) parts_->signals.add(number);
  }
}

void EventLoop::release_signals() {
  parts_->signals.clear();
}

std::vector<int> EventLoop::take_signals() {
  return std::exchange(parts_->caught, {});
}

}  // namespace clushible::engine
