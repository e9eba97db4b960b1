// What one login to a target shows: whether it is up, and when it booted. It needs no Python there.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace clushible::messages {

// All that the probe runs on a target.
inline constexpr std::string_view probe_command =
    "cat /proc/sys/kernel/random/boot_id /proc/uptime";

struct HostProbe {
  enum class Answer : std::uint8_t {
    unknown,  // it is not reached by SSH, or no runner could ask
    up,
    denied,  // it answers, but the login fails
    down,
  };
  Answer answer = Answer::unknown;
  std::string boot;
  std::int64_t booted_ms = 0;  // Unix time by this machine's clock; zero if unknown
  std::string message;         // why it is not up

  bool is_down() const { return answer == Answer::down; }
};

using HostProbes = std::map<std::string, HostProbe, std::less<>>;

// From the command's output, or from ssh's error message.
HostProbe probe_from_output(std::string_view output, std::int64_t unix_ms);
HostProbe probe_from_error(std::string_view error);

}  // namespace clushible::messages
