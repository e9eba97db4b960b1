// Whole files. Failures throw `base::Error` with the path and the system's reason.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace clushible::sys {

constexpr std::size_t default_read_limit = std::size_t{256} << 20;

// Everything up to end of file; more than `limit` bytes is an error. `name` is for messages.
std::string read_all(int fd, std::string_view name, std::size_t limit = default_read_limit);
std::string read_file(const std::filesystem::path& path, std::size_t limit = default_read_limit);

// Readers see the old content or the new, never a part. A link is followed, and what is not a
// regular file, such as a pipe, is written in place.
void write_file(const std::filesystem::path& path, std::string_view bytes, mode_t mode = 0666);

// A private directory that is removed, with its content, when this goes out of scope.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace clushible::sys
