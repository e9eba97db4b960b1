#include "clushible/selection/recorded.hpp"

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/journal/reader.hpp"
#include "clushible/journal/secrets.hpp"
#include "clushible/journal/store.hpp"

namespace clushible::selection {
namespace {

state::RunState replay_finished(const std::filesystem::path& journal) {
  auto [state, live] = journal::replay(journal);
  if (live) {
    throw base::Error("run {} is still in progress; see 'clushible status'", state.run().id);
  }
  return std::move(state);
}

}  // namespace

std::filesystem::path find_run(const Records& where, std::string_view run) {
  const auto person = journal::named_person(where.journal.by, where.cluster);
  return journal::Store(where.journal).find(run, person);
}

bool is_listed(const Records& where, const events::RunStarted& run) {
  const std::string& by = where.journal.by;
  return (where.cluster.empty() || run.cluster == where.cluster) &&
         (by.empty() || journal::named_person(by, run.cluster).started(run));
}

FinishedRun finished_run(const Records& where, std::string_view run) {
  const auto path = find_run(where, run);
  auto state = replay_finished(path);
  if (!journal::trusted(path)) {
    throw base::Error(
        "'{}' belongs to another user, who decides what it would run; run as that user, or give "
        "your own options and take only the hosts, as with -w @last:failed --by USER",
        path.string());
  }
  events::RunStarted start = state.run();
  journal::restore_secrets(path, start);
  return {std::move(state), std::move(start)};
}

std::vector<events::HostState> states_named(std::string_view word) {
  if (word != "all" && word != "unfinished") return {events::parse_state(word)};
  std::vector<events::HostState> states(events::all_states.begin(), events::all_states.end());
  if (word == "unfinished") std::erase_if(states, events::succeeded);
  return states;
}

std::vector<events::HostState> states_listed(const std::vector<std::string>& values) {
  std::vector<events::HostState> states;
  for (const auto& words : values) {
    for (const auto word : base::split(words, ',')) {
      std::ranges::copy(states_named(base::trim(word)), std::back_inserter(states));
    }
  }
  return states;
}

std::vector<std::string> last_run_hosts(const Records& where, std::string_view word) {
  const auto states = states_named(word);
  const auto state = replay_finished(find_run(where, {}));
  std::vector<std::string> names;
  for (const auto each : states) {
    for (const auto host : state.hosts_in(each)) names.push_back(state.name(host));
  }
  return names;
}

}  // namespace clushible::selection
