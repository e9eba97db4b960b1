#include "clushible/sys/process.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include "clushible/base/error.hpp"
#include "clushible/sys/file.hpp"

namespace clushible::sys {

using namespace std::chrono_literals;

TEST_CASE("a command gets its input, directory and environment, and gives both streams") {
  const auto done = run({{"sh", "-c", "cat; pwd; echo $X >&2; exit 3"}, "/", {"X=y"}}, 60s, "in ");
  CHECK(done.output == "in /\n");
  CHECK(done.errors == "y\n");
  CHECK(done.status == 3);
}

TEST_CASE("a program is looked up from the child's directory, and a missing one is an error") {
  const TemporaryDirectory directory;
  write_file(directory.path() / "say", "#!/bin/sh\necho \"$1\"\n", 0700);
  CHECK(run({{"./say", "a  $b"}, directory.path()}, 60s).output == "a  $b\n");
  CHECK_THROWS_WITH(run({{"no-such"}, directory.path()}, 60s),
                    "cannot run 'no-such': No such file or directory");
  CHECK_THROWS_WITH(run({{"true"}, "/no/such"}, 60s),
                    "cannot run 'true': No such file or directory");
  CHECK(find_program("./say", directory.path()));
  CHECK(!find_program("say", directory.path()));
}

TEST_CASE("a child gets no descriptor but its standard streams") {
  const Descriptor inheritable(::fcntl(STDERR_FILENO, F_DUPFD, 100));
  REQUIRE(inheritable);
  CHECK(run({{"test", "-e", "/proc/self/fd/2"}}, 60s).status == 0);
  CHECK(run({{"test", "-e", fmt::format("/proc/self/fd/{}", inheritable.get())}}, 60s).status == 1);
}

TEST_CASE("a command that hangs or floods is ended") {
  CHECK(run({{"sleep", "60"}}, 20ms).timed_out);
  CHECK_THROWS_WITH_AS(run({{"yes"}}, 60s, {}, 1000), "'yes' printed more than 1000 bytes",
                       base::Error);
}

TEST_CASE("a file is replaced whole, through a link too") {
  const TemporaryDirectory directory;
  write_file(directory.path() / "real", "old");
  std::filesystem::create_symlink("real", directory.path() / "link");
  write_file(directory.path() / "link", "new");
  CHECK(read_file(directory.path() / "real") == "new");
  CHECK_THROWS_WITH(read_file("/no/such"), "cannot read '/no/such': No such file or directory");
}

}  // namespace clushible::sys
