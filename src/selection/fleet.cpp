#include "clushible/selection/fleet.hpp"

#include <functional>
#include <map>

#include "clushible/base/clock.hpp"
#include "clushible/base/error.hpp"
#include "clushible/fleet/queries.hpp"
#include "clushible/journal/fleet_store.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::selection {
namespace {

using fleet::HostRecord;
using fleet::PlaybookRecords;
using HostTest = std::function<bool(const PlaybookRecords&, const HostRecord&)>;

constexpr base::Millis default_max_age = std::chrono::hours(24);

std::map<std::string, HostTest> fleet_groups(base::Millis max_age) {
  const auto of_record = [](auto test) -> HostTest {
    return [test](const PlaybookRecords&, const HostRecord& record) { return test(record); };
  };
  std::map<std::string, HostTest> groups{
      {"all", of_record([](const auto&) { return true; })},
      {"unfinished", of_record([](const auto& it) { return !succeeded(last_run(it).state); })},
      {"drifted", of_record([](const auto& it) { return !drifted_tasks(it).empty(); })},
      {"owing", of_record([](const auto& it) { return !owed_handlers(it).empty(); })},
      {"rebooted", of_record(fleet::has_rebooted)},
      {"never_converged", of_record([](const auto& it) { return !it.converged; })},
      {"stale",
       [max_age](const auto& records, const auto& it) { return is_stale(records, it, max_age); }}};
  for (const events::HostState state : events::all_states) {
    groups.emplace(name(state),
                   of_record([state](const auto& it) { return last_run(it).state == state; }));
  }
  return groups;
}

class FleetSource : public groups::Source {
 public:
  explicit FleetSource(const config::Settings& settings)
      : settings_(settings),
        groups_(fleet_groups(settings.rollout.stale.value_or(default_max_age))) {}

  std::optional<nodeset::Members> find(const std::string& group) override {
    const auto test = groups_.find(group);
    if (test == groups_.end()) return std::nullopt;
    // The state is read once, so that a group keeps its hosts while this run is being recorded.
    if (!fleet_) fleet_ = known_fleet(settings_);
    nodeset::Members members;
    for (const auto& [playbook, records] : fleet_->playbooks()) {
      if (playbook.cluster != settings_.cluster) continue;
      for (const auto& [host, record] : records.hosts) {
        if (test->second(records, record)) members.names.push_back(host);
      }
    }
    return members;
  }

  std::optional<nodeset::Members> all() override { return find("all"); }

  std::vector<std::string> list() override {
    std::vector<std::string> names;
    for (const auto& [name, test] : groups_) names.push_back(name);
    return names;
  }

  std::string advice() const override { return "'clushible nodeset -l -s fleet' lists its groups"; }

 private:
  const config::Settings& settings_;
  const std::map<std::string, HostTest> groups_;
  std::optional<fleet::FleetState> fleet_;
};

}  // namespace

fleet::FleetState known_fleet(const config::Settings& settings) {
  journal::KnownFleet known = journal::read_fleet(journal::Store(settings.journal));
  if (!known.refusal.empty()) throw base::Error("{}", known.refusal);
  for (const std::string& warning : known.warnings) sys::warn(warning);
  return std::move(known.state);
}

bool is_stale(const PlaybookRecords& records, const HostRecord& record, base::Millis max_age) {
  return staleness(records, record, {.unix_ms = base::unix_ms_now()}, max_age).has_value();
}

std::unique_ptr<groups::Source> fleet_source(const config::Settings& settings) {
  return std::make_unique<FleetSource>(settings);
}

}  // namespace clushible::selection
