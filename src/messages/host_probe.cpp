#include "clushible/messages/host_probe.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "clushible/base/style.hpp"
#include "clushible/base/text.hpp"

namespace clushible::messages {
namespace {

constexpr std::size_t longest_probe_message = 1000;

// Only these errors mean that the host is down. Any other, such as a wrong key or a broken
// ssh_config, must not make it count as dead.
constexpr auto host_down_errors = std::to_array<std::string_view>(
    {"timed out", "connection refused", "no route to host", "network is unreachable",
     "host is down", "host is unreachable", "could not resolve hostname", "connection reset",
     "kex_exchange_identification", "ssh_exchange_identification", "not responding"});

bool is_boot_id(std::string_view line) {
  return line.size() == 36 && line.find_first_not_of("0123456789abcdef-") == std::string::npos;
}

// The line starts with the seconds since the boot, and a fraction.
std::int64_t boot_time(std::string_view line, std::int64_t unix_ms) {
  std::uint32_t seconds = 0;
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), seconds);
  if (error != std::errc{} || end == line.data() + line.size() || *end != '.') return 0;
  return unix_ms - 1000 * std::int64_t{seconds};
}

}  // namespace

// A login script may print lines of its own.
HostProbe probe_from_output(std::string_view output, std::int64_t unix_ms) {
  HostProbe probe{HostProbe::Answer::up};
  const auto lines = base::split(output, '\n');
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (!is_boot_id(base::trim(lines[at]))) continue;
    probe.boot = base::trim(lines[at]);
    probe.booted_ms = at + 1 < lines.size() ? boot_time(lines[at + 1], unix_ms) : 0;
  }
  return probe;
}

HostProbe probe_from_error(std::string_view error) {
  const std::string lower = base::lower_case(error);
  const auto says = [&](std::string_view sign) { return lower.find(sign) != std::string::npos; };
  const bool is_down = std::ranges::any_of(host_down_errors, says) && !says("permission denied");
  return {.answer = is_down ? HostProbe::Answer::down : HostProbe::Answer::denied,
          .message = base::abridged(base::trim(error), longest_probe_message)};
}

}  // namespace clushible::messages
