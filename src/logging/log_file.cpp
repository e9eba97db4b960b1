#include "clushible/logging/log_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "clushible/base/clock.hpp"
#include "clushible/base/text.hpp"

namespace clushible::logging {

LogFile::LogFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) return;
  constexpr int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
  file_ = sys::Descriptor(::open(path_.c_str(), flags, 0640));
  if (!file_) give_up();
}

void LogFile::write(std::string_view level, std::string_view text) {
  if (!file_) return;
  const auto time = base::wall_clock(std::time(nullptr), "%FT%T%z");
  const auto safe = base::printable(base::trim(text));
  std::string lines;
  for (const auto line : base::split(safe, '\n')) {
    lines += fmt::format("{} clushible[{}] {} {}\n", time, ::getpid(), level, line);
  }
  if (!sys::write_all(file_.get(), lines)) give_up();
}

void LogFile::give_up() {
  failure_ = fmt::format("cannot write the log file '{}': {}", path_, sys::last_error());
  file_.close();
}

}  // namespace clushible::logging
