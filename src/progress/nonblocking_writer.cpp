#include "clushible/progress/nonblocking_writer.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <utility>

#include "clushible/sys/descriptor.hpp"

namespace clushible::progress {

void NonBlockingWriter::add(std::string_view bytes) {
  if (failure_.empty() && waiting() >= limit_) failure_ = "its reader is too slow";
  if (failure_.empty()) bytes_ += bytes;
}

bool NonBlockingWriter::send(int timeout_ms) {
  while (waiting() > 0) {
    pollfd room{fd_, POLLOUT, 0};
    const int ready = ::poll(&room, 1, timeout_ms);
    if (ready == 0) break;
    // A pipe that polls as writable has room for this much.
    const auto size = std::min<std::size_t>(waiting(), PIPE_BUF);
    const auto wrote = ready < 0 ? -1 : ::write(fd_, &bytes_[sent_], size);
    if (wrote >= 0) {
      sent_ += static_cast<std::size_t>(wrote);
    } else if (errno != EINTR && errno != EAGAIN) {
      failure_ = sys::last_error();
      sent_ = bytes_.size();
    }
  }
  if (sent_ >= waiting()) bytes_.erase(0, std::exchange(sent_, 0));
  return waiting() == 0;
}

}  // namespace clushible::progress
