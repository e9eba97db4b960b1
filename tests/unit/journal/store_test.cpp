#include "clushible/journal/store.hpp"

#include <doctest/doctest.h>

#include "clushible/base/error.hpp"
#include "clushible/journal/history.hpp"
#include "clushible/journal/secrets.hpp"
#include "clushible/journal/summary.hpp"
#include "clushible/journal/writer.hpp"
#include "clushible/sys/file.hpp"
#include "sample_run.hpp"

namespace clushible::journal {
namespace {

using namespace std::chrono_literals;
using events::HostState;

struct Archive {
  // A run in which each host takes `took` and ends as `states` says.
  std::filesystem::path add(const events::RunStarted& start,
                            const std::vector<HostState>& states = {HostState::ok},
                            base::Millis took = 1s) const {
    test::Script run(states.size(), start);
    const auto task = run.task("task");
    for (events::HostId host = 0; host < states.size(); ++host) {
      run.result(host, task, events::Outcome::ok, {}, took);
      run.end(host, states[host]);
    }
    run.add(events::RunEnded{});
    Writer writer(store.journal_of(start.id));
    for (const auto& event : run.events) writer.append(event);
    writer.flush();
    save_summary(writer.path(), run.state);
    return writer.path();
  }

  std::string ids() const {
    std::string all;
    for (const auto& path : store.journals()) all += path.stem().string();
    return all;
  }

  sys::TemporaryDirectory directory;
  Store store{{.state_dir = directory.path()}};
};

}  // namespace

TEST_CASE_FIXTURE(Archive, "the default run is never cron's, a colleague's or another cluster's") {
  add({.id = "1", .user = "root"});
  const auto own = add({.id = "2", .user = "root"});
  const auto crons = add({.id = "3", .user = "root", .unattended = true});
  add({.id = "4", .user = "operator"});
  const auto clusters = add({.id = "5", .user = "root", .cluster = "b"});
  CHECK(store.find("", {"root"}) == own);
  CHECK(store.find("last", {"root", true}) == crons);
  CHECK(store.find("", {"root", false, "b"}) == clusters);
  CHECK_THROWS_AS(store.find("", {"nobody"}), base::Error);
}

TEST_CASE_FIXTURE(Archive, "an older run is not taken for a later one that cannot be read") {
  add({.id = "1", .user = "root"});
  for (const auto* content : {"", "clushible journal 2\n"}) {
    sys::write_file(store.journal_of("2"), content);
    CHECK_THROWS_AS(store.find("", {"root"}), base::Error);
  }
}

TEST_CASE_FIXTURE(Archive, "a run is found by either end of its id") {
  const auto first = add({.id = "20260102-030405-aaa"});
  add({.id = "20260102-040506-bbb"});
  CHECK(store.find("aaa", {}) == first);
  CHECK(store.find("20260102-03", {}) == first);
  CHECK_THROWS_WITH(store.find("2026", {}),
                    "'2026' fits 2 runs, such as 20260102-040506-bbb and 20260102-030405-aaa; give "
                    "more of the id");
}

TEST_CASE_FIXTURE(Archive, "a summary that does not fit its journal is made again") {
  const auto path = add({.id = "1"}, {HostState::ok, HostState::failed});
  CHECK(saved_summary(path, Depth::hosts).value().hosts.at(1).state == HostState::failed);
  std::filesystem::resize_file(summary_path(path), 40);
  CHECK(summarize(path, Depth::run).exit == 2);
  CHECK(saved_summary(path, Depth::run));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
  CHECK_FALSE(summarize(path, Depth::run).ended);
}

TEST_CASE_FIXTURE(Archive, "a host's duration is that of its last success with this playbook") {
  add({.id = "1", .unix_ms = 5000, .playbook = "a"}, {HostState::ok, HostState::ok}, 7s);
  add({.id = "2", .playbook = "a"}, {HostState::changed, HostState::failed}, 3s);
  add({.id = "3", .playbook = "b"});
  const events::RunStarted next{.id = "4", .playbook = "a", .targets = {"n9", "n2", "n1"}};
  CHECK(earlier_durations(store, next) == std::vector<base::Millis>{0s, 7s, 3s});
  CHECK(expected_results(store, next) == 1);
  CHECK(last_success_ms(store, next) == 19'000);
  CHECK(previous_run(store, next) == store.journal_of("2"));
}

TEST_CASE_FIXTURE(Archive, "pruning spares the live, the newer format and each person's latest") {
  sys::write_file(add({.id = "1"}), "clushible journal 2\n");
  const Writer live(store.journal_of("2"));
  add({.id = "3", .user = "operator"});
  const auto operators = add({.id = "4", .user = "operator"});
  for (const auto* id : {"5", "6", "7"}) add({.id = id, .user = "root", .unattended = true});
  CHECK(prune(store, {.keep_days = 0, .keep_runs = 0, .keep_megabytes = 0}) == 0);
  CHECK(prune(store, {.keep_runs = 2}) == 2);
  CHECK(ids() == "76421");
  CHECK_FALSE(exists(summary_path(store.journal_of("5"))));

  last_write_time(operators, last_write_time(operators) - 91 * 24h);
  CHECK(prune(store, {}) == 1);
  CHECK(ids() == "7621");
}

TEST_CASE_FIXTURE(Archive, "what a journal withholds is its owner's, and is pruned with it") {
  const events::Repeatable whole{{"--extra-vars=a=1"}, "digest", {"A=digest"}};
  const auto path = add({.id = "1", .user = "root", .withholds = true, .whole = whole});
  auto start = read_start(path).value();
  CHECK(start.whole == events::Repeatable{});
  restore_secrets(path, start);
  CHECK(events::Repeatable{start.replay, start.options, start.environment} == whole);
  using std::filesystem::perms;
  CHECK(status(secrets_path(path)).permissions() == (perms::owner_read | perms::owner_write));
  add({.id = "2", .user = "root"});
  prune(store, {.keep_runs = 1});
  CHECK_THROWS_AS(restore_secrets(path, start), base::Error);
}

TEST_CASE_FIXTURE(Archive, "pruning keeps the journals within their size") {
  for (const auto* id : {"1", "2", "3"}) {
    std::filesystem::resize_file(add({.id = id, .user = "root"}), 400'000);
  }
  prune(store, {.keep_megabytes = 1});
  CHECK(ids() == "32");
}

}  // namespace clushible::journal
