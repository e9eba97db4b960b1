#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>

#include "clushible/base/error.hpp"
#include "clushible/journal/reader.hpp"
#include "clushible/journal/writer.hpp"
#include "clushible/sys/file.hpp"
#include "sample_run.hpp"

namespace clushible::journal {
namespace {

namespace fs = std::filesystem;

std::string records_of(const std::vector<events::Event>& events) {
  std::string bytes;
  for (const auto& event : events) encode(event, bytes);
  return bytes;
}

// What `records` decode to, encoded again.
std::string recoded(std::string_view records) {
  std::string bytes;
  decode(records, [&](const events::Event& event) { encode(event, bytes); });
  return bytes;
}

}  // namespace

TEST_CASE("the journal of format 1 still gives the events that it was written from") {
  std::string bytes;
  Reader(CLUSHIBLE_TESTS_DIR "/fixtures/format-1.journal").read([&](const events::Event& event) {
    encode(event, bytes);
  });
  CHECK(bytes == records_of(test::sample_run().events));
}

TEST_CASE("a cut at any byte keeps every whole event before it") {
  const auto events = test::sample_run().events;
  const auto all = records_of(events);
  std::string kept;
  std::string with_next = records_of({events[0]});
  std::size_t next = 0;
  for (std::size_t size = 0; size <= all.size(); ++size) {
    if (size == with_next.size()) {
      kept = with_next;
      if (++next < events.size()) encode(events[next], with_next);
    }
    const auto done = decode(std::string_view(all).substr(0, size), [](const events::Event&) {});
    REQUIRE(done.bytes == kept.size());
    REQUIRE_FALSE(done.damaged);
  }
  CHECK(recoded(all) == all);
}

TEST_CASE("a wrong byte anywhere never gives a wrong event") {
  const auto all = records_of(test::sample_run().events);
  for (std::size_t place = 0; place < all.size(); place += 7) {
    auto bytes = all;
    bytes[place] = static_cast<char>(bytes[place] ^ (1 << place % 8));
    const auto kept = recoded(bytes);
    REQUIRE(kept.size() <= place);
    REQUIRE(all.starts_with(kept));
  }
  CHECK(decode(std::string(64, '\0'), [](const events::Event&) {}).damaged);
}

TEST_CASE("a reader follows a file that grows byte by byte") {
  const sys::TemporaryDirectory directory;
  const auto path = directory.path() / "a.journal";
  const auto all = records_of(test::sample_run().events);
  const sys::Descriptor file(::creat(path.c_str(), 0600));
  Reader reader(path);
  std::string seen;
  for (const char byte : std::string(header) + all) {
    sys::write_all(file.get(), {&byte, 1});
    reader.read([&](const events::Event& event) { encode(event, seen); });
  }
  CHECK(seen == all);
}

TEST_CASE("other files and newer formats are refused") {
  CHECK_THROWS_WITH_AS(has_header("{}", "a"), "'a' is not a journal", base::Error);
  CHECK_THROWS_WITH_AS(has_header("clushible journal 12\n", "a"),
                       "'a' has journal format 12, and this version reads 1; use a newer clushible",
                       base::Error);
}

TEST_CASE("a journal is private, and in progress while its writer lives") {
  const sys::TemporaryDirectory directory;
  const auto path = directory.path() / "state/runs/a.journal";
  {
    Writer writer(path);
    writer.append(test::sample_run().events[0]);
    writer.flush();
    CHECK(replay(path).live);
    CHECK(Writer(path).failure() == "File exists");
  }
  CHECK_FALSE(replay(path).live);
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(fs::status(path.parent_path()).permissions() == fs::perms::owner_all);
}

TEST_CASE("in a state directory for several users, each can add a journal and remove no other") {
  const sys::TemporaryDirectory directory;
  fs::permissions(directory.path(), fs::perms::owner_all | fs::perms::group_all);
  const Writer writer(directory.path() / "runs/a.journal");
  CHECK(fs::status(directory.path() / "runs").permissions() == fs::perms{01770});
}

TEST_CASE("a writer that runs out of room keeps the reason and what it wrote") {
  const sys::TemporaryDirectory directory;
  Writer writer(directory.path() / "runs/a.journal");
  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  for (const auto& event : test::sample_run().events) writer.append(event);
  writer.sync();
  ::setrlimit(RLIMIT_FSIZE, &usual);
  static_cast<void>(std::signal(SIGXFSZ, handler));

  CHECK(writer.failure() == "File too large");
  const auto state = replay(writer.path()).state;
  CHECK(state.hosts().size() == 12);
  CHECK_FALSE(state.ended());
}

}  // namespace clushible::journal
