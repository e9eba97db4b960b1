// Earlier runs, as commands name them: by id, or by nothing for the latest of this person, or
// the one of --by, and cluster. Each function throws `base::Error` if there is no such run or it
// cannot be read.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/selection/options.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::selection {

std::filesystem::path find_run(const Records& where, std::string_view run);

// Whether a listing of runs has this one: all do, unless --cluster or --by narrows it.
bool is_listed(const Records& where, const events::RunStarted& run);

struct FinishedRun {
  state::RunState state;
  events::RunStarted start;  // with the secrets that its journal withholds
};

// A run to act on. One in progress is refused, and so is a journal that another user could have
// written.
FinishedRun finished_run(const Records& where, std::string_view run = {});

// The states that `word` stands for: one by its name, or `unfinished` for all that `retry` takes
// up, or `all`.
std::vector<events::HostState> states_named(std::string_view word);
// The same for the values of --state, which can each be a list with commas.
std::vector<events::HostState> states_listed(const std::vector<std::string>& values);

// The hosts of the latest run in those states: the group `@last:WORD`.
std::vector<std::string> last_run_hosts(const Records& where, std::string_view word);

}  // namespace clushible::selection
