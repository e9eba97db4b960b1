#include "clushible/progress/frame.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <unistd.h>

#include "clushible/progress/nonblocking_writer.hpp"
#include "clushible/sys/descriptor.hpp"
#include "sample_run.hpp"

namespace clushible::progress {
namespace {

using namespace std::chrono_literals;
using events::Outcome;

// Ten hosts after 100 s: two done, one failed, one hung, three at work and three not started.
test::Script midway() {
  test::Script run(10);
  run.attempt("svc1", 0, 5);
  run.attempt("svc2", 5, 2);
  run.add(events::RunnerLost{"svc3", "connection refused"});
  const auto first = run.task("Mount \xe5\x85\xb1\xe6\x9c\x89");
  const auto second = run.task("Install\x1b[2J\npackages");
  for (const events::HostId host : {0U, 1U, 3U, 4U, 5U, 6U}) run.result(host, first, Outcome::ok);
  run.result(2, first, Outcome::failed, {"stale\nhandle"});
  run.add(events::TaskStarted{3, second});
  run.now = 95s;
  for (const events::HostId host : {0U, 1U}) {
    run.result(host, second, Outcome::ok);
    run.end(host, events::HostState::ok);
  }
  for (const events::HostId host : {4U, 5U}) run.add(events::TaskStarted{host, second});
  return run;
}

std::string joined(const std::vector<std::string>& lines) {
  return fmt::format("\n{}\n", fmt::join(lines, "\n"));
}

}  // namespace

TEST_CASE("a frame shows the counts, the runners, the failures and who is slow") {
  CHECK(joined(frame(midway().state, {100s}, {76, 20}, {})) == R"(
[########xxxx========....................] 50% in 1m40s, about 1m51s left
2 ok, 1 failed, 4 running, 3 waiting
Runners
  svc3  lost: connection refused
  svc1  2 hosts in 1 batch, 3 done
  svc2  2 hosts in 1 batch, 0 done
Failures
  n3: failed [Mount 共有]: stale handle
Waiting for
   1m40s  n4 [Install\x1b[2J packages]
    5.0s  n[5-6] [Install\x1b[2J packages]
)");
}

TEST_CASE("a frame fits any window") {
  const auto run = midway();
  for (std::size_t width = 0; width < 90; width += 3) {
    for (std::size_t height = 0; height < 13; ++height) {
      const auto lines = frame(run.state, {100s}, {width, height}, {true});
      REQUIRE(lines.size() <= height);
      for (const auto& line : lines) REQUIRE(base::columns(line) <= width);
    }
  }
}

TEST_CASE("a log gets one line, and an interrupt every host at work") {
  const auto run = midway();
  CHECK(plain_line(run.state, {100s}) ==
        "50% in 1m40s, about 1m51s left: 2 ok, 1 failed, 4 running, 3 waiting; n4 in "
        "[Install\\x1b[2J packages] for 1m40s");
  CHECK(joined(running_lines(run.state, 100s)) == R"(
n4: in [Install\x1b[2J packages] for 1m40s
n[5-6]: in [Install\x1b[2J packages] for 5.0s
n7: between tasks
)");
}

TEST_CASE("one host with few tasks does not make the others look nearly done") {
  test::Script run(41);
  run.attempt("svc1", 0, 41);
  const auto task = run.task("first");
  for (events::HostId host = 0; host < 41; ++host) run.result(host, task, Outcome::ok);
  run.end(0, events::HostState::ok);
  CHECK(estimate(run.state, {10s, 12}).done == doctest::Approx((1 + 40.0 / 11) / 41));
}

TEST_CASE("until a host is done, only a guess of its tasks gives an estimate") {
  test::Script run(1);
  run.attempt("svc1", 0, 1);
  run.result(0, run.task("first"), Outcome::ok);
  CHECK_FALSE(estimate(run.state, {10s}).left);
  CHECK(estimate(run.state, {10s, 4}).left == 30s);
}

TEST_CASE("an outlet does not wait for its reader, and keeps the order") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  const sys::Descriptor reading(ends[0]);
  const sys::Descriptor writing(ends[1]);
  std::string sent;
  for (int i = 0; i < 300'000; ++i) sent += std::to_string(i);
  NonBlockingWriter writer(writing.get(), 1000);
  writer.add(sent);
  CHECK_FALSE(writer.offer());
  writer.add("beyond the limit");
  CHECK(writer.failure() == "its reader is too slow");

  std::string received;
  for (std::array<char, 50'000> buffer{}; received.size() < sent.size(); writer.offer()) {
    received.append(buffer.data(), ::read(reading.get(), buffer.data(), buffer.size()));
  }
  CHECK(received == sent);
}

}  // namespace clushible::progress
