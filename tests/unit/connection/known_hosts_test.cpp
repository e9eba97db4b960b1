#include "../../../src/connection/known_hosts.hpp"

#include <doctest/doctest.h>

#include "../../../src/connection/encoding.hpp"

namespace clushible::connection {
namespace {

std::string key_of(char byte) {
  return field_bytes("ssh-ed25519") + field_bytes(std::string(32, byte));
}

}  // namespace

TEST_CASE("base64 survives a round trip at every length, and refuses what is not base64") {
  for (std::string bytes(1, '\0'); bytes.size() < 9; bytes += '\xff') {
    CHECK(from_base64(to_base64(bytes)) == bytes);
  }
  for (const char* bad : {"", "abc", "a===", "ab!d", "    "}) CHECK(!from_base64(bad));
}

TEST_CASE("a field that is cut short is empty") {
  const auto whole = field_bytes("content");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    auto rest = std::string_view(whole).substr(0, size);
    CHECK(take_field(rest).empty());
    CHECK(rest.empty());
  }
}

TEST_CASE("a line is found by its name alone, and only when it is whole") {
  for (const bool hashed : {false, true}) {
    const auto line = known_hosts_line("[svc1]:2222", key_of('a'), hashed);
    const auto found = find_known_keys("# first\n" + line, "file", "[svc1]:2222");
    REQUIRE(found.size() == 1);
    CHECK(found[0].key == key_of('a'));
    CHECK(found[0].place == "file:2");
    CHECK(find_known_keys(line, "file", "s:2222").empty());
    for (std::size_t size = 0; size + 1 < line.size(); ++size) {
      const auto cut = find_known_keys(line.substr(0, size), "file", "[svc1]:2222");
      CHECK(!judge_host_key({"svc1", cut}, key_of('a')).refusal.empty());
    }
  }
}

TEST_CASE("a changed key is refused with its fingerprint, the old line and the fix") {
  const auto known = find_known_keys(known_hosts_line("svc1", key_of('a'), false), "file", "svc1");
  CHECK(judge_host_key({"svc1", known}, key_of('b')).refusal ==
        "the host key of 'svc1' (ssh-ed25519 " + fingerprint(key_of('b')) +
            ") has changed from that at file:1; if it should have, run ssh-keygen -R svc1");
}

}  // namespace clushible::connection
