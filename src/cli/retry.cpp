#include <fmt/core.h>

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/config/load.hpp"
#include "clushible/report/text.hpp"
#include "clushible/rollout/environment.hpp"
#include "clushible/selection/recorded.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::cli {

config::Settings replay_on(const std::vector<std::string>& flags, const config::Settings& now,
                           std::vector<std::string> hosts) {
  config::Settings settings = config::load_replay(flags, now.line);
  settings.selection.hosts = std::move(hosts);
  settings.selection.targets.clear();
  settings.runner.no_limit = false;
  settings.selection.hostfiles.clear();
  settings.selection.all = false;
  settings.guard.stale = config::load_flags(now.line).guard.stale;  // not the config file's
  return settings;
}

int retry_run(const config::Settings& now) {
  if (config::load_flags(now.line).selection.names_targets()) {
    throw base::Error("retry takes its targets from the run; leave some out with -x");
  }
  const auto& operands = now.line.operands;
  const model::RunState earlier =
      selection::finished_run(now, operands.empty() ? "" : operands.front());
  const model::RunStarted& run = earlier.run();
  std::vector<model::HostId> hosts = earlier.unfinished();
  if (!now.view.states.empty()) {
    const auto states = selection::states_listed(now.view.states);
    std::erase_if(hosts, [&](model::HostId host) {
      return std::ranges::count(states, earlier.hosts()[host].state) == 0;
    });
  }
  if (hosts.empty()) {
    if (!now.report.quiet) {
      sys::say(fmt::format("run {} left no host to retry{}", run.id,
                           now.view.states.empty() ? "" : " in that state"));
    }
    return 0;
  }

  config::Settings settings = replay_on(run.replay, now, earlier.names(hosts));
  rollout::repeat_environment(run, now, settings);
  if (!settings.report.quiet) {
    sys::say(fmt::format("retrying {} of run {}: {}\n  as {}", base::counted(hosts.size(), "host"),
                         run.id, earlier.folded(hosts),
                         config::display_command(config::parse_command_line(run.replay))));
  }
  if (const std::string owed = report::owed_handlers_text(earlier); !owed.empty()) {
    sys::warn(
        fmt::format("a retry will not notify these handlers again, if their tasks have already "
                    "made their change:\n{}",
                    base::trim(owed)));
  }
  return run_playbook(settings);
}

}  // namespace clushible::cli
