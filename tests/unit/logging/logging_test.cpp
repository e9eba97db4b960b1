// The three records of a run outside its journal: syslog, the log file and the hook.
#include <doctest/doctest.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <csignal>

#include "clushible/base/text.hpp"
#include "clushible/logging/audit.hpp"
#include "clushible/logging/log_file.hpp"
#include "clushible/sys/file.hpp"

namespace clushible::logging {

TEST_CASE("a value cannot leave its field of the audit line") {
  CHECK(audit_line({{"exit", "0"}, {"cluster", ""}, {"command", "a\" exit=1\n\x1b"}}) ==
        R"(exit=0 command="a\" exit=1 \\x1b")");
  CHECK(audit_line({{"targets", std::string(9000, 'n')}, {"exit", "2"}}) ==
        "targets=" + std::string(400, 'n') + "... exit=2");
}

TEST_CASE("the audit line reaches a syslog socket") {
  const sys::TemporaryDirectory directory;
  const Options options{.syslog_socket = directory.path() / "log"};
  CHECK(
      send_to_syslog(options, true, "exit=0").value_or("").ends_with("No such file or directory"));

  const sys::Descriptor daemon(::socket(AF_UNIX, SOCK_DGRAM, 0));
  sockaddr_un address{AF_UNIX, {}};
  options.syslog_socket.copy(address.sun_path, sizeof address.sun_path - 1);
  REQUIRE(::bind(daemon.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
  REQUIRE(!send_to_syslog(options, false, "exit=2"));
  std::array<char, 200> buffer{};
  ::recv(daemon.get(), buffer.data(), buffer.size() - 1, 0);
  const std::string_view message = buffer.data();
  CHECK(message.starts_with("<12>"));
  CHECK(message.substr(19).starts_with(" clushible["));
  CHECK(message.ends_with("]: exit=2"));
}

TEST_CASE("the log file is appended to, with every line marked") {
  const sys::TemporaryDirectory directory;
  const auto path = directory.path() / "log";
  LogFile(path).write("INFO", "one");
  LogFile(path).write("ERROR", "two\nthree\x1b\n");
  const auto text = sys::read_file(path);
  const auto lines = base::split(text, '\n');
  REQUIRE(lines.size() == 4);
  CHECK(lines[0].ends_with("] INFO one"));
  CHECK(lines[2].ends_with("] ERROR three\\x1b"));
}

TEST_CASE("a log file that cannot be written says so and does no harm") {
  CHECK(LogFile("/no/log").failure() ==
        "cannot write the log file '/no/log': No such file or directory");
  LogFile full("/dev/full");
  full.write("INFO", "x");
  CHECK(full.failure() == "cannot write the log file '/dev/full': No space left on device");
  CHECK(!LogFile("").failure());
}

}  // namespace clushible::logging
