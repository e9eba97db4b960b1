#include "clushible/journal/fleet_store.hpp"

#include <doctest/doctest.h>

#include "clushible/fleet/queries.hpp"
#include "clushible/journal/codec.hpp"
#include "clushible/journal/fleet_file.hpp"
#include "clushible/journal/history.hpp"
#include "clushible/journal/writer.hpp"
#include "clushible/sys/file.hpp"
#include "sample_run.hpp"

namespace clushible::journal {
namespace {

namespace fs = std::filesystem;
using events::HostState;

struct StateDirectory {
  // A run that goes on until the writer is dropped. n1 has ended as `state`, and n2 is at work.
  Writer start(int number, HostState state) const {
    test::Script run(2, {.id = std::to_string(number), .unix_ms = 1000L * number, .user = "ann"});
    run.add(events::TaskStarted{1, run.task("task")});
    run.end(0, state);
    Writer writer(store.journal_of(run.state.run().id));
    for (const auto& event : run.events) writer.append(event);
    writer.flush();
    return writer;
  }

  std::vector<fs::path> files() const { return {fs::directory_iterator(fleet), {}}; }

  HostState state_of(const std::string& host) const {
    const KnownFleet known = read_fleet(store);
    REQUIRE(known.state.playbooks().size() == 1);
    return last_run(known.state.playbooks().begin()->second.record_of(host)).state;
  }

  sys::TemporaryDirectory directory;
  Store store{{.state_dir = directory.path()}};
  fs::path fleet = directory.path() / "fleet";
};

}  // namespace

TEST_CASE_FIXTURE(StateDirectory, "a journal is pruned only once its hosts' state is saved") {
  start(1, HostState::failed);
  const auto saved = read_fleet(store).saved;
  start(2, HostState::locked);
  start(3, HostState::locked);
  CHECK(prune(store, {.keep_runs = 1}, &saved) == 1);
  CHECK(state_of("n1") == HostState::failed);
  CHECK(files().size() == 1);
}

TEST_CASE_FIXTURE(StateDirectory, "of a run in progress only the ended hosts count") {
  {
    const Writer live = start(1, HostState::ok);
    CHECK(state_of("n1") == HostState::ok);
    CHECK(state_of("n2") == HostState::not_run);
    CHECK(read_fleet(store).saved.empty());
  }
  CHECK(state_of("n2") == HostState::lost);
}

TEST_CASE_FIXTURE(StateDirectory, "a run that looked dead is read again when its journal grows") {
  const auto path = start(1, HostState::ok).path();
  CHECK(state_of("n2") == HostState::lost);
  std::string bytes = sys::read_file(path);
  encode({base::Millis{5}, events::HostEnded{1, HostState::changed}}, bytes);
  sys::write_file(path, bytes);
  const KnownFleet known = read_fleet(store);
  const fleet::HostRecord& n2 = known.state.playbooks().begin()->second.record_of("n2");
  CHECK(n2.converged.state == HostState::changed);
  CHECK(n2.failures.empty());
}

TEST_CASE_FIXTURE(StateDirectory, "files that a kill or a second writer has left are merged") {
  const auto first = start(2, HostState::failed).path();
  read_fleet(store);
  const auto older = files().at(0);
  const auto bytes = sys::read_file(older);
  fs::remove(older);
  fs::remove(first);
  start(1, HostState::ok);
  CHECK(state_of("n1") == HostState::ok);
  sys::write_file(older, bytes);
  CHECK(state_of("n1") == HostState::failed);
  CHECK(files().size() == 1);
}

TEST_CASE_FIXTURE(StateDirectory, "a damaged file is set aside, and a newer one is left alone") {
  start(1, HostState::failed);
  read_fleet(store);
  fs::resize_file(files().at(0), 30);
  CHECK(read_fleet(store).warnings.size() == 1);
  CHECK(read_fleet(store).warnings.empty());
  CHECK(state_of("n1") == HostState::failed);

  sys::write_file(fleet / "new.fleet", "clushible fleet 2\n");
  start(2, HostState::ok);
  CHECK(read_fleet(store).refusal.ends_with("this version reads 1; use a newer clushible"));
  CHECK(fs::exists(fleet / "new.fleet"));
}

TEST_CASE("format 1 of the fleet's state stays readable, and no part of it passes for the whole") {
  const auto bytes = sys::read_file(CLUSHIBLE_TESTS_DIR "/fixtures/format-1.fleet");
  FleetFile file;
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    REQUIRE_FALSE(decode(std::string_view(bytes).substr(0, size), "cut", file));
    auto flipped = bytes;
    flipped[size] = static_cast<char>(~flipped[size]);
    REQUIRE_FALSE(decode(flipped, "flipped", file));
  }
  CHECK(file == FleetFile{});

  REQUIRE(decode(bytes, "fixture", file));
  CHECK(file.journals.size() == 3);
  const auto& records = file.state.records_of({"east", "/srv/ansible/site.yml"});
  const auto& n1 = records.record_of("n1");
  CHECK(n1.converged.boot == "boot-a");
  CHECK(records.run_of(n1.converged) ==
        fleet::RecordedRun{"20260102-030405-000001", 1'767'323'046'000, {"v1", "o1"}, "3f9c"});
  CHECK(drifted_tasks(n1) == std::vector<std::string>{"Write motd"});
  const auto& n2 = records.record_of("n2");
  CHECK(last_run(n2).state == HostState::failed);
  CHECK(n2.failures.size() == 1);
  CHECK(has_rebooted(n2));
  CHECK(owed_handlers(n2) == std::vector<std::string>{"Restart sshd"});

  FleetFile again;
  CHECK(decode(encode(file), "again", again));
  CHECK(again == file);
}

}  // namespace clushible::journal
