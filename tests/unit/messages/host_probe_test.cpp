#include "clushible/messages/host_probe.hpp"

#include <doctest/doctest.h>

namespace clushible::messages {

TEST_CASE("a probe finds the boot among what a login prints") {
  const std::string boot = "0b1d5e6c-7f3a-4c2e-9d10-8a4b6c2e1f00";
  const auto found = probe_from_output("Welcome\r\n" + boot + "\r\n12.50 99.00\r\nbye", 100'000);
  CHECK(found.boot == boot);
  CHECK(found.booted_ms == 88'000);
  CHECK(probe_from_output(boot, 100'000).booted_ms == 0);
  const auto other_system = probe_from_output("", 100'000);
  CHECK(other_system.answer == HostProbe::Answer::up);
  CHECK(other_system.boot.empty());
}

TEST_CASE("only silence makes a host down") {
  for (const char* error : {"ssh: connect to host n1 port 22: Connection refused",
                            "ssh: connect to host n1 port 22: No route to host",
                            "Connection timed out during banner exchange",
                            "ssh: Could not resolve hostname n1: Name or service not known",
                            "kex_exchange_identification: Connection closed by remote host"}) {
    CHECK(probe_from_error(error).is_down());
  }
  for (const char* error :
       {"root@n1: Permission denied (publickey).", "Host key verification failed.",
        "Bad configuration option: prot", ""}) {
    CHECK(probe_from_error(error).answer == HostProbe::Answer::denied);
  }
}

}  // namespace clushible::messages
