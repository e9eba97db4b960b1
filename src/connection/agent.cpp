#include "agent.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <utility>

#include "encoding.hpp"

namespace clushible::connection {
namespace {

// The message numbers of the agent protocol.
constexpr char request_identities = 11, identities_answer = 12;
constexpr char sign_request = 13, sign_response = 14;
constexpr std::size_t answer_limit = 256 << 10;

}  // namespace

Agent::Agent(Loop& loop, const std::string& socket_path, std::function<void()> wake)
    : wake_(std::move(wake)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (socket_path.empty() || socket_path.size() >= sizeof address.sun_path) return;
  socket_path.copy(address.sun_path, socket_path.size());
  sys::Descriptor descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (::connect(descriptor.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) {
    socket_ = Watch(loop, std::move(descriptor));
  } else {
    busy_ = errno == EAGAIN;
  }
}

std::optional<std::vector<std::string>> Agent::public_keys() {
  const auto answer = ask(request_identities, "", identities_answer);
  if (!answer) return std::nullopt;
  std::vector<std::string> keys;
  std::string_view rest = *answer;
  for (auto count = take_number(rest); count > 0 && !rest.empty(); --count) {
    keys.emplace_back(take_field(rest));
    take_field(rest);  // its comment
  }
  return keys;
}

std::optional<std::string> Agent::sign(std::string_view public_key, std::string_view data) {
  const auto answer = ask(
      sign_request, field_bytes(public_key) + field_bytes(data) + number_bytes(0), sign_response);
  if (!answer) return std::nullopt;
  std::string_view rest = *answer;
  auto signature = take_field(rest);
  take_field(signature);  // its algorithm
  return std::string(take_field(signature));
}

std::optional<std::string> Agent::ask(char request, const std::string& body, char expected) {
  if (socket_ && !std::exchange(asked_, true)) {
    // Far smaller than a socket's buffer, so it goes whole or not at all.
    const auto message = field_bytes(request + body);
    if (::send(socket_.fd(), message.data(), message.size(), MSG_NOSIGNAL) < 0) socket_.close();
  }
  while (socket_) {
    std::string_view rest = answer_;
    if (const auto message = take_field(rest); !message.empty()) {
      std::string content(message.front() == expected ? message.substr(1) : "");
      answer_.clear();
      asked_ = false;
      return content;
    }
    std::array<char, 4096> buffer;
    const auto got = ::recv(socket_.fd(), buffer.data(), buffer.size(), 0);
    if (got < 0 && (errno == EAGAIN || errno == EINTR)) {
      socket_.when_readable(wake_);
      return std::nullopt;
    }
    if (got > 0) answer_.append(buffer.data(), static_cast<std::size_t>(got));
    if (got <= 0 || answer_.size() > answer_limit) socket_.close();
  }
  return "";
}

}  // namespace clushible::connection
