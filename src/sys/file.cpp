#include "clushible/sys/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <random>

#include "clushible/base/error.hpp"
#include "clushible/sys/descriptor.hpp"

namespace clushible::sys {

namespace fs = std::filesystem;

std::string read_all(int fd, std::string_view name, std::size_t limit) {
  std::string content;
  std::array<char, 65536> buffer{};
  while (true) {
    const auto got = ::read(fd, buffer.data(), buffer.size());
    if (got == 0) return content;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw base::Error("cannot read '{}': {}", name, last_error());
    content.append(buffer.data(), static_cast<std::size_t>(got));
    if (content.size() > limit) throw base::Error("'{}' is larger than {} bytes", name, limit);
  }
}

std::string read_file(const fs::path& path, std::size_t limit) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw base::Error("cannot read '{}': {}", path.string(), last_error());
  return read_all(file.get(), path.string(), limit);
}

void write_file(const fs::path& path, std::string_view bytes, mode_t mode) {
  const auto failure = [&] {
    return base::Error("cannot write '{}': {}", path.string(), last_error());
  };
  std::error_code ignored;
  if (fs::is_other(path, ignored)) {
    const Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file || !write_all(file.get(), bytes)) throw failure();
    return;
  }
  const auto resolved = fs::canonical(path, ignored);
  const auto& target = resolved.empty() ? path : resolved;
  const auto draft = fmt::format("{}.{:08x}.tmp", target.string(), std::random_device{}());
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) throw failure();
  if (!write_all(file.get(), bytes) || ::fsync(file.get()) != 0 ||
      ::rename(draft.c_str(), target.c_str()) != 0) {
    const int reason = errno;
    ::unlink(draft.c_str());
    errno = reason;
    throw failure();
  }
}

TemporaryDirectory::TemporaryDirectory() {
  auto pattern = (fs::temp_directory_path() / "clushible.XXXXXX").string();
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw base::Error("cannot create '{}': {}", pattern, last_error());
  }
  path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace clushible::sys
