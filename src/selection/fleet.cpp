#include "clushible/selection/fleet.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "clushible/base/clock.hpp"
#include "clushible/base/error.hpp"
#include "clushible/fleet/queries.hpp"
#include "clushible/journal/fleet_store.hpp"
#include "clushible/journal/notes.hpp"
#include "clushible/project/host_versions.hpp"
#include "clushible/runner/command.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::selection {
namespace {

using fleet::HostRecord;
using fleet::PlaybookRecords;
using HostTest = std::function<std::function<bool(const HostRecord&)>(const PlaybookRecords&)>;

constexpr base::Millis default_max_age = std::chrono::hours(24);

std::map<std::string, HostTest> fleet_groups(base::Millis max_age) {
  const auto of_record = [](auto test) -> HostTest {
    return [test](const PlaybookRecords&) { return test; };
  };
  std::map<std::string, HostTest> groups{
      {"all", of_record([](const auto&) { return true; })},
      {"unfinished", of_record([](const auto& it) { return !succeeded(last_run(it).state); })},
      {"drifted", of_record([](const auto& it) { return !drifted_tasks(it).empty(); })},
      {"owing", of_record([](const auto& it) { return !owed_handlers(it).empty(); })},
      {"rebooted", of_record(fleet::has_rebooted)},
      {"never_converged", of_record([](const auto& it) { return !it.converged; })},
      {"stale", [max_age](const PlaybookRecords& records) {
         return
             [why = staleness_by(records, max_age)](const auto& it) { return why(it).has_value(); };
       }}};
  for (const events::HostState state : events::all_states) {
    groups.emplace(name(state),
                   of_record([state](const auto& it) { return last_run(it).state == state; }));
  }
  return groups;
}

std::string subject_of(const fleet::PlaybookKey& playbook) {
  return fmt::format("project of {} on {}", playbook.path, playbook.cluster);
}

class FleetSource : public groups::Source {
 public:
  explicit FleetSource(const Sources& sources)
      : where_(sources.records), groups_(fleet_groups(sources.max_age.value_or(default_max_age))) {}

  std::optional<nodeset::Members> find(const std::string& group) override {
    if (group == "held") return nodeset::Members{.names = held_hosts(holds_now(where_)).names()};
    const auto test = groups_.find(group);
    if (test == groups_.end()) return std::nullopt;
    // The state is read once, so that a group keeps its hosts while this run is being recorded.
    if (!fleet_) fleet_ = known_fleet(where_);
    nodeset::Members members;
    for (const auto& [playbook, records] : fleet_->playbooks()) {
      if (playbook.cluster != where_.cluster) continue;
      const auto is_member = test->second(records);
      for (const auto& [host, record] : records.hosts) {
        if (is_member(record)) members.names.push_back(host);
      }
    }
    return members;
  }

  std::optional<nodeset::Members> all() override { return find("all"); }

  std::vector<std::string> list() override {
    std::vector<std::string> names{"held"};
    for (const auto& [name, test] : groups_) names.push_back(name);
    std::ranges::sort(names);
    return names;
  }

  std::string advice() const override { return "'clushible nodeset -l -s fleet' lists its groups"; }

 private:
  const Records where_;
  const std::map<std::string, HostTest> groups_;
  std::optional<fleet::FleetState> fleet_;
};

}  // namespace

fleet::FleetState known_fleet(const Records& where) {
  journal::KnownFleet known = journal::read_fleet(journal::Store(where.journal));
  if (!known.refusal.empty()) throw base::Error("{}", known.refusal);
  for (const std::string& warning : known.warnings) sys::warn(warning);
  return std::move(known.state);
}

fleet::FleetState known_fleet_or_none(const Records& where) {
  try {
    return known_fleet(where);
  } catch (const base::Error&) {
    return {};
  }
}

nodeset::NodeSet recorded_hosts(const Records& where) {
  std::vector<std::string> hosts;
  const fleet::FleetState fleet = known_fleet_or_none(where);
  for (const auto& [playbook, records] : fleet.playbooks()) {
    if (playbook.cluster != where.cluster) continue;
    for (const auto& [host, record] : records.hosts) hosts.push_back(host);
  }
  return nodeset::NodeSet(hosts);
}

locks::Holds holds_of(const Records& where) {
  return {journal::state_directory(where.journal), where.cluster};
}

std::vector<events::Hold> holds_now(const Records& where) {
  return holds_of(where).in_force(base::unix_ms_now());
}

nodeset::NodeSet held_hosts(const std::vector<events::Hold>& holds) {
  nodeset::NodeSet hosts;
  for (const events::Hold& hold : holds) hosts = hosts | nodeset::NodeSet(hold.hosts);
  return hosts;
}

fleet::PlaybookKey playbook_of(const config::Settings& settings) {
  const runner::Options& runner = settings.runner;
  return fleet::playbook_key(settings.cluster, runner.project_dir, runner::playbook_name(runner));
}

std::function<std::optional<fleet::Staleness>(const HostRecord&)> staleness_by(
    const PlaybookRecords& records, base::Millis max_age) {
  // Hosts read only those of their own whole. That of a forgotten run may be any.
  std::map<std::int64_t, std::string> wholes;
  for (const auto& [key, run] : records.runs) wholes[run.order_ms] = run.whole;
  std::map<std::string, std::int64_t> changes;
  for (const auto& [host, record] : records.hosts) {
    std::int64_t& last = changes[wholes[record.shared_since_ms]];
    last = std::max(last, record.shared_since_ms);
  }
  return [&records, max_age, changes](const HostRecord& record) mutable {
    const std::string& whole = records.run_of(record.converged).whole;
    const std::int64_t since = whole.empty() ? 0 : std::max(changes[whole], changes[""]);
    return staleness(records, record, {.unix_ms = base::unix_ms_now(), .shared_since_ms = since},
                     max_age);
  };
}

void note_project(const Records& where, const fleet::PlaybookKey& playbook,
                  const project::LastSeen& seen) {
  journal::write_note(journal::Store(where.journal), subject_of(playbook), seen.text());
}

std::set<std::string> hosts_behind_project(const Records& where, const fleet::PlaybookKey& playbook,
                                           const PlaybookRecords& records) {
  const auto seen = project::LastSeen::from(
      journal::read_note(journal::Store(where.journal), subject_of(playbook)));
  if (seen.version.empty()) return {};
  std::vector<std::string> hosts;
  for (const auto& [host, record] : records.hosts) hosts.push_back(host);
  const std::string listing = seen.listing_now();
  const project::HostVersions then(seen.listing, hosts), now(listing, hosts);
  std::set<std::string> behind;
  for (const auto& [host, record] : records.hosts) {
    const fleet::RecordedRun& run = records.run_of(record.converged);
    const fleet::Current current{
        .version = {{listing == seen.listing ? seen.version : "edited", run.version.options}},
        .common = now.common() == then.common() ? seen.common : "",
        .own = now.own(host)};
    if (record.converged && !has_current_files(run, record.converged, current)) behind.insert(host);
  }
  return behind;
}

std::unique_ptr<groups::Source> fleet_source(const Sources& sources) {
  return std::make_unique<FleetSource>(sources);
}

}  // namespace clushible::selection
