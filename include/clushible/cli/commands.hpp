// The commands, each in a file of its own. One returns the exit status, or throws `base::Error`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/config/settings.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::cli {

int run_playbook(const config::Settings& settings);
int retry_run(const config::Settings& now);
int apply_check(const config::Settings& now);
int show_impact(const config::Settings& given);
int hold_hosts(const config::Settings& settings);
int release_hosts(const config::Settings& settings);
int lint_playbook(const config::Settings& given);
int show_run(const config::Settings& settings);
int show_status(const config::Settings& settings);
int list_runs(const config::Settings& settings);
int list_hosts(const config::Settings& settings);
int host_history(const config::Settings& settings);
int compare_runs(const config::Settings& settings);
int print_nodeset(const config::Settings& settings);
int init_config(const config::Settings& settings);
int run_doctor(const config::Settings& settings);
int print_config(const config::Settings& settings);
int print_facts(const config::Settings& given);

// What `init` and `doctor` say of a config without targets.
constexpr std::string_view no_targets_advice =
    "no targets are set, so each run needs -w or -a; for the cron line or the timer, set targets "
    "under [clushible]";

// Takes the place of a run under --list-tasks, --list-tags, --list-hosts and --syntax-check.
int print_listing(const config::Settings& given);
// With the settings that follow from -m and --raw.
config::Settings with_ad_hoc_options(config::Settings settings);

// As `run_playbook`. With a `check`, only if the project is as that check saw it.
int run_checked(const config::Settings& given, const state::RunState* check);
// The settings of an earlier run's flags, under those of `now`, for just these hosts.
config::Settings replay_on(const std::vector<std::string>& flags, const config::Settings& now,
                           const events::RunStarted& run, std::vector<std::string> hosts);

enum class Operands : std::uint8_t {
  none,
  playbook,  // at most one, which becomes the playbook setting
  one,       // at most one, in `settings.line.operands`
  many,
};

struct Command {
  std::string_view name;  // empty for a run
  std::string_view usage;
  Operands operands = Operands::none;
  std::string_view summary;
  std::string_view brief;  // a few words, for the short help
  int (*run)(const config::Settings&) = nullptr;
  bool reads_files = true;  // if not, its settings are the flags alone
};

std::vector<Command> commands();

// Runs what `words`, the command line without the program's name, asks for.
int dispatch(const std::vector<std::string>& words);

// `clushible __complete LINE`: prints what could be appended to a partly typed command line.
int complete_line(const std::string& line);

std::string help_page(const Command& command, bool all);

}  // namespace clushible::cli
