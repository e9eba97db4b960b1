// A file descriptor with one owner.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace clushible::sys {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void close();

 private:
  int fd_ = -1;
};

struct Pipe {
  Descriptor read, write;
};

// Throws `base::Error`.
Pipe make_pipe();

// Appends what one read gives, and closes `from` at its end or at an error.
void read_some(Descriptor& from, std::string& into);

// False, with errno set, if not all of `bytes` could be written.
bool write_all(int fd, std::string_view bytes);

// The system's message for errno.
std::string last_error();

}  // namespace clushible::sys
