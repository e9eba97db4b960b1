// known_hosts as OpenSSH reads it: hashed names, wildcards, negation, ports, markers, CRLF, and bad
// lines skipped. libssh2's own reader gets most of these wrong, and accepts revoked keys.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clushible::connection {

// A line that applies to one host.
struct KnownKey {
  enum class Marker { none, revoked, authority };
  Marker marker = Marker::none;
  std::string key;    // in wire form
  std::string place;  // FILE:LINE
};

// `name` is a host in lower case, or "[host]:port".
std::vector<KnownKey> find_known_keys(std::string_view text, std::string_view file,
                                      std::string_view name);

// The line that makes `key` known, with its newline.
std::string known_hosts_line(std::string_view name, std::string_view key, bool hashed);

// The values of StrictHostKeyChecking. Nobody is there to ask, so `ask` is `yes`.
enum class Strictness { yes, accept_new, no };

struct HostTrust {
  std::string name;
  std::vector<KnownKey> keys;
  std::vector<KnownKey> portless_keys;  // of the bare host, which ssh tries if `keys` says nothing
  Strictness strictness = Strictness::yes;
};

struct KeyVerdict {
  std::string refusal;  // empty: go on
  bool remember = false;
};

KeyVerdict judge_host_key(const HostTrust& trust, std::string_view key);

}  // namespace clushible::connection
