#include "clushible/locks/locks.hpp"

#include <doctest/doctest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <optional>
#include <thread>

#include "clushible/base/error.hpp"
#include "clushible/nodeset/parse.hpp"
#include "clushible/sys/file.hpp"

namespace clushible::locks {
namespace {

struct SharedState {
  sys::TemporaryDirectory directory;

  Locks lock(const char* hosts, OnLocked on_locked = OnLocked::fail,
             const char* cluster = "") const {
    return {directory.path(),
            {"ann", "admin1", "clushible -w all", cluster, 7},
            nodeset::parse(hosts),
            {.on_locked = on_locked}};
  }
};

template <typename Body>
int in_child(Body body) {
  const pid_t child = ::fork();
  if (child == 0) {
    try {
      body();
    } catch (const base::Error& error) {
      ::_exit(std::string_view(error.what()).find("held by ann") == std::string::npos ? 2 : 1);
    }
    ::_exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

}  // namespace

TEST_CASE_FIXTURE(SharedState, "a held host is refused with its holder, and others are free") {
  const auto cron = lock("n[1-400]");
  CHECK_THROWS_WITH(lock("n7,x"), doctest::Contains("n7 is held by ann (pid 7 on admin1) since 2"));
  CHECK_THROWS_WITH(lock("n7"), doctest::Contains(": clushible -w all\nuse --on-locked wait"));
  CHECK(lock("login1,x").skipped().empty());
}

TEST_CASE_FIXTURE(SharedState, "skip takes the free hosts only") {
  std::optional<Locks> first;
  first.emplace(directory.path(), Holder{}, nodeset::parse("n[1-2]"), Options{});
  const auto second = lock("n[2-3]", OnLocked::skip);
  REQUIRE(second.skipped().size() == 1);
  CHECK(fold(second.skipped()[0].hosts) == "n2");
  first.reset();
  CHECK_NOTHROW(lock("n2"));
  CHECK_THROWS_AS(lock("n3"), base::Error);
}

TEST_CASE_FIXTURE(SharedState, "named clusters have their own hosts") {
  const auto held = lock("n1", OnLocked::fail, "east");
  CHECK_NOTHROW(lock("n1", OnLocked::fail, "west"));
  CHECK_THROWS_AS(lock("n1", OnLocked::fail, "east"), base::Error);
  CHECK_THROWS_AS(lock("n1"), base::Error);
}

TEST_CASE_FIXTURE(SharedState, "locks die with their owner, and its claim is cleared away") {
  CHECK(in_child([&] {
          const auto held = lock("n1");
          std::raise(SIGKILL);
        }) == -SIGKILL);
  CHECK_NOTHROW(lock("n1"));
  CHECK(std::distance(std::filesystem::directory_iterator(directory.path() / "locks"), {}) == 1);
}

TEST_CASE_FIXTURE(SharedState,
                  "locks hold across users, whatever the umask" * doctest::skip(::geteuid() != 0)) {
  ::chmod(directory.path().c_str(), 01777);
  const auto umask = ::umask(077);
  const auto held = lock("n1");
  ::umask(umask);
  const auto as_nobody = [&](const char* hosts) {
    return in_child(
        [&] { ::setgid(65534) == 0 && ::setuid(65534) == 0 ? void(lock(hosts)) : ::_exit(3); });
  };
  CHECK(as_nobody("n1") == 1);
  CHECK(as_nobody("n2") == 0);
}

TEST_CASE_FIXTURE(SharedState, "waiting names the holder once, and gives up at its limit") {
  const auto held = lock("n1");
  std::vector<std::string> told;
  const Options options{.on_locked = OnLocked::wait, .timeout = base::Millis(700)};
  CHECK_THROWS_WITH(Locks(directory.path(), {}, nodeset::parse("n[1-2]"), options,
                          [&](const std::string& message) {
                            told.push_back(message);
                            CHECK_NOTHROW(lock("n2"));
                          }),
                    doctest::Contains("gave up after 0.7s"));
  CHECK(told.size() <= 1);
  for (const auto& message : told) CHECK(message.starts_with("waiting: n1 is held by ann"));
}

TEST_CASE_FIXTURE(SharedState, "runs that overlap in a ring all finish, one at a time") {
  std::atomic<int> inside = 0;
  std::atomic<int> alone = 0;
  std::vector<std::jthread> runs;
  for (const char* hosts : {"a,b", "b,c", "c,a"}) {
    runs.emplace_back([&, hosts] {
      const auto held = lock(hosts, OnLocked::wait);
      if (++inside == 1) ++alone;
      std::this_thread::sleep_for(base::Millis(20));
      --inside;
    });
  }
  runs.clear();
  CHECK(alone == 3);
}

TEST_CASE_FIXTURE(SharedState, "25,000 hosts take one descriptor") {
  const auto open = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto before = open();
  const auto held = lock("n[1-25000]");
  CHECK(open() == before + 1);
  CHECK_THROWS_WITH(lock("n[24999-25010]"), doctest::Contains("n[24999-25000] are held"));
}

TEST_CASE_FIXTURE(SharedState, "a host that is let go is free at once, and no other is") {
  Locks first = lock("a,n[1-12]");
  first.release({"a", "n1", "n12", "stranger"});
  const Locks second = lock("a,n[1-12]", OnLocked::skip);
  CHECK(fold(second.taken()) == "a,n[1,12]");
}

}  // namespace clushible::locks
