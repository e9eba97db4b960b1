// Writes to a descriptor without waiting for its reader.
//
// The controller must keep answering its runners while a terminal is stopped with Ctrl-S or a
// pager is not reading. The descriptor may be shared, so it cannot be made non-blocking.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace clushible::progress {

class NonBlockingWriter {
 public:
  // Once `limit` bytes wait, or a write fails, nothing more is taken.
  NonBlockingWriter(int fd, std::size_t limit) : fd_(fd), limit_(limit) {}

  void add(std::string_view bytes);
  // Writes what the reader has room for, and says whether that was all.
  bool offer() { return send(0); }
  // Writes all, however long that takes.
  void drain() { send(-1); }

  std::size_t waiting() const { return bytes_.size() - sent_; }
  const std::string& failure() const { return failure_; }

 private:
  bool send(int timeout_ms);

  int fd_;
  std::size_t limit_;
  std::string bytes_, failure_;
  std::size_t sent_ = 0;
};

}  // namespace clushible::progress
