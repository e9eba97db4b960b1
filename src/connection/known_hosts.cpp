#include "known_hosts.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "encoding.hpp"

namespace clushible::connection {
namespace {

using Marker = KnownKey::Marker;
constexpr std::string_view hash_mark = "|1|";

std::string hashed_name(std::string_view name, std::string_view salt) {
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha1(), salt.data(), static_cast<int>(salt.size()), unsigned_data(name), name.size(),
       reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return fmt::format("{}{}|{}", hash_mark, to_base64(salt), to_base64(digest));
}

// Only * and ? are special: the brackets around a host with a port are not.
bool matches_pattern(std::string_view pattern, std::string_view name) {
  std::string glob;
  for (const char c : pattern) {
    if (c == '[' || c == '\\') glob += '\\';
    glob += c;
  }
  return ::fnmatch(glob.c_str(), std::string(name).c_str(), FNM_CASEFOLD) == 0;
}

bool names_host(std::string_view names, std::string_view name) {
  if (names.starts_with(hash_mark)) {
    const auto salt = from_base64(base::split(names, '|')[2]);
    return salt && hashed_name(name, *salt) == names;
  }
  bool found = false;
  for (const auto pattern : base::split(names, ',')) {
    const bool negated = pattern.starts_with('!');
    if (!matches_pattern(pattern.substr(negated ? 1 : 0), name)) continue;
    if (negated) return false;
    found = true;
  }
  return found;
}

std::string_view take_word(std::string_view& line) {
  line = base::trim(line);
  const auto word = line.substr(0, line.find_first_of(" \t"));
  line.remove_prefix(word.size());
  return word;
}

const KnownKey* find_key(const std::vector<KnownKey>& keys, Marker marker, std::string_view key) {
  const auto found = std::ranges::find_if(
      keys, [&](const auto& known) { return known.marker == marker && known.key == key; });
  return found == keys.end() ? nullptr : &*found;
}

}  // namespace

std::vector<KnownKey> find_known_keys(std::string_view text, std::string_view file,
                                      std::string_view name) {
  std::vector<KnownKey> keys;
  int number = 0;
  for (auto line : base::split(text, '\n')) {
    ++number;
    auto names = take_word(line);
    auto marker = Marker::none;
    if (names == "@revoked") marker = Marker::revoked;
    if (names == "@cert-authority") marker = Marker::authority;
    if (marker != Marker::none) names = take_word(line);
    if (names.starts_with('#') || names.starts_with('@') || !names_host(names, name)) continue;
    const auto type = take_word(line);
    auto key = from_base64(take_word(line));
    if (!key || key_type(*key) != type) continue;
    keys.push_back({marker, std::move(*key), fmt::format("{}:{}", file, number)});
  }
  return keys;
}

std::string known_hosts_line(std::string_view name, std::string_view key, bool hashed) {
  std::string names(name);
  if (hashed) {
    std::string salt(SHA_DIGEST_LENGTH, '\0');
    if (RAND_bytes(reinterpret_cast<unsigned char*>(salt.data()), SHA_DIGEST_LENGTH) != 1) {
      throw base::Error("no random numbers are to be had");
    }
    names = hashed_name(name, salt);
  }
  return fmt::format("{} {} {}\n", names, key_type(key), to_base64(key));
}

KeyVerdict judge_host_key(const HostTrust& trust, std::string_view key) {
  const auto refuse = [&](const std::string& why) {
    if (trust.strictness == Strictness::no) return KeyVerdict{};
    return KeyVerdict{fmt::format("the host key of '{}' ({} {}) {}", trust.name, key_type(key),
                                  fingerprint(key), why)};
  };
  if (const auto* revoked = find_key(trust.keys, Marker::revoked, key)) {
    return refuse("is revoked at " + revoked->place);
  }
  if (find_key(trust.keys, Marker::none, key) != nullptr) return {};
  const auto other = std::ranges::find(trust.keys, Marker::none, &KnownKey::marker);
  if (other != trust.keys.end()) {
    return refuse(
        fmt::format("has changed from that at {}; if it should have, run ssh-keygen -R {}",
                    other->place, base::shell_quote(trust.name)));
  }
  if (const auto* revoked = find_key(trust.portless_keys, Marker::revoked, key)) {
    return refuse("is revoked at " + revoked->place);
  }
  if (find_key(trust.portless_keys, Marker::none, key) != nullptr) return {};
  if (trust.strictness != Strictness::yes) return {.remember = true};
  return refuse("is not known; check it and add it to known_hosts");
}

}  // namespace clushible::connection
