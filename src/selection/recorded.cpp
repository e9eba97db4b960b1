#include "clushible/selection/recorded.hpp"

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/journal/reader.hpp"
#include "clushible/journal/store.hpp"

namespace clushible::selection {

std::filesystem::path find_run(const config::Settings& settings, std::string_view run) {
  return journal::Store(settings.journal).find(run, journal::this_person(settings.cluster));
}

model::RunState finished_run(const config::Settings& settings, std::string_view run) {
  const auto path = find_run(settings, run);
  auto [state, live] = journal::replay(path);
  if (!journal::trusted(path)) {
    throw base::Error(
        "'{}' belongs to another user, who decides what it would run; run as that user",
        path.string());
  }
  if (live) {
    throw base::Error("run {} is still in progress; see 'clushible status'", state.run().id);
  }
  return std::move(state);
}

std::vector<model::HostState> states_named(std::string_view word) {
  if (word != "all" && word != "unfinished") return {model::parse_state(word)};
  std::vector<model::HostState> states(model::all_states.begin(), model::all_states.end());
  if (word == "unfinished") std::erase_if(states, model::succeeded);
  return states;
}

std::vector<model::HostState> states_listed(const std::vector<std::string>& values) {
  std::vector<model::HostState> states;
  for (const auto& words : values) {
    for (const auto word : base::split(words, ',')) {
      std::ranges::copy(states_named(base::trim(word)), std::back_inserter(states));
    }
  }
  return states;
}

std::vector<std::string> last_run_hosts(const config::Settings& settings, std::string_view word) {
  const auto states = states_named(word);
  const auto state = finished_run(settings);
  std::vector<std::string> names;
  for (const auto each : states) {
    for (const auto host : state.hosts_in(each)) names.push_back(state.name(host));
  }
  return names;
}

}  // namespace clushible::selection
