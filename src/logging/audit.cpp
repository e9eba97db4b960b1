#include "clushible/logging/audit.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "clushible/base/clock.hpp"
#include "clushible/base/text.hpp"
#include "clushible/sys/descriptor.hpp"

namespace clushible::logging {
namespace {

std::string audit_value(std::string_view text) {
  constexpr std::size_t longest = 400;
  std::string value;
  for (const char byte : base::printable(text)) {
    const bool starts_character = (byte & 0xc0) != 0x80;
    if (value.size() >= longest && starts_character) {
      value += "...";
      break;
    }
    if (byte == '"' || byte == '\\') value += '\\';
    value += byte == '\n' || byte == '\t' ? ' ' : byte;
  }
  return value.find_first_of(" \\=") == std::string::npos ? value : '"' + value + '"';
}

// Not syslog(3), which cannot use another socket, and blocks for ever if the daemon hangs.
bool deliver(const std::string& path, int type, std::string_view message) {
  sockaddr_un address{AF_UNIX, {}};
  if (path.copy(address.sun_path, sizeof address.sun_path - 1) < path.size()) {
    errno = ENAMETOOLONG;
    return false;
  }
  const sys::Descriptor socket(::socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  const timeval timeout{2, 0};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  return ::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
         ::send(socket.get(), message.data(), message.size(), MSG_NOSIGNAL) >= 0;
}

}  // namespace

std::string audit_line(const AuditFields& fields) {
  std::string line;
  for (const auto& [key, value] : fields) {
    if (value.empty()) continue;
    line += fmt::format("{}{}={}", line.empty() ? "" : " ", key, audit_value(value));
  }
  return line;
}

std::optional<std::string> send_to_syslog(const Options& options, bool success,
                                          const std::string& line) {
  auto path = options.syslog_socket;
  if (path.empty()) {
    const char* const named = std::getenv("CLUSHIBLE_SYSLOG_SOCKET");
    path = named != nullptr ? named : _PATH_LOG;
  }
  const auto message =
      fmt::format("<{}>{} clushible[{}]: {}", LOG_USER | (success ? LOG_INFO : LOG_WARNING),
                  base::wall_clock(std::time(nullptr), "%b %e %T"), ::getpid(), line);
  if (deliver(path, SOCK_DGRAM, message)) return std::nullopt;
  if (errno == EPROTOTYPE && deliver(path, SOCK_STREAM, message + '\n')) return std::nullopt;
  if (options.syslog_socket.empty() && (errno == ENOENT || errno == ECONNREFUSED)) {
    return std::nullopt;
  }
  return fmt::format("cannot send the audit line to '{}': {}", path, sys::last_error());
}

}  // namespace clushible::logging
