// What every kind of connection has: a queue of outgoing bytes, and the handlers to call.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "clushible/connection/connection.hpp"

namespace clushible::connection {

class Outbox {
 public:
  void push(Bytes bytes) {
    if (bytes.empty() || finished_) return;
    size_ += bytes.size();
    chunks_.push_back(std::move(bytes));
  }
  void finish() { finished_ = true; }
  bool finished() const { return finished_; }
  bool empty() const { return chunks_.empty(); }
  std::size_t size() const { return size_; }

  // Stays the same, at the same address, until `consume`: libssh2 needs that to resume a write.
  std::string_view front() const { return chunks_.front().view().substr(sent_); }
  void consume(std::size_t count) {
    sent_ += count;
    size_ -= count;
    if (sent_ < chunks_.front().size()) return;
    chunks_.pop_front();
    sent_ = 0;
  }

 private:
  std::deque<Bytes> chunks_;
  std::size_t sent_ = 0, size_ = 0;
  bool finished_ = false;
};

// A handler may destroy the connection that holds this. Calls return false if it did, and the
// caller must then return without touching its members.
class Listener {
 public:
  explicit Listener(Handlers handlers)
      : handlers_(std::make_shared<Handlers>(std::move(handlers))) {}

  bool chosen(std::string_view how) { return tell(&Handlers::chosen, how); }
  bool output(std::string_view bytes) { return tell(&Handlers::output, bytes); }
  bool errors(std::string_view bytes) { return tell(&Handlers::errors, bytes); }
  void closed(const Closed& closed) { tell(&Handlers::closed, closed); }

 private:
  template <typename Handler, typename Value>
  bool tell(Handler Handlers::*which, const Value& value) {
    const auto held = handlers_;
    if (const auto& handler = (*held).*which) handler(value);
    return held.use_count() > 1;
  }

  std::shared_ptr<Handlers> handlers_;
};

}  // namespace clushible::connection
