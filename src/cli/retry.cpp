#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>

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
namespace {

std::vector<events::Owed> owed_by(const state::RunState& earlier,
                                  const std::vector<events::HostId>& hosts) {
  std::vector<events::Owed> owed;
  for (const events::HostId id : hosts) {
    const state::Host& host = earlier.hosts()[id];
    for (const auto& tasks : {host.owed, host.unanswered}) {
      for (const events::TaskId task : tasks)
        owed.push_back({earlier.name(id), earlier.tasks()[task]});
    }
  }
  return owed;
}

void print_earlier_changes(const state::RunState& earlier, std::vector<events::HostId> hosts) {
  std::erase_if(hosts, [&](events::HostId id) {
    return earlier.hosts()[id].counters.changed + earlier.hosts()[id].earlier_changes == 0;
  });
  if (!hosts.empty()) sys::say("that run has already changed " + earlier.folded(hosts));
}

// A run waits for the leases of its lost runners itself, unless it is cut short.
void await_leases(const state::RunState& earlier, const std::vector<events::HostId>& hosts,
                  const engine::Options& options) {
  if (earlier.ended() && earlier.signal() == 0 && options.run_timeout.count() == 0) return;
  const base::Millis lease = options.runner_timeout + std::chrono::seconds(1);
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto age =
      std::chrono::duration_cast<base::Millis>(now) - base::Millis{earlier.run().unix_ms};
  base::Millis left{0};
  for (const events::HostId id : hosts) {
    const state::Host& host = earlier.hosts()[id];
    if (host.ended && host.state == events::HostState::lost) {
      left = std::max(left, std::min(lease, host.heard + lease - age));
    }
  }
  if (left.count() == 0) return;
  sys::say(
      fmt::format("waiting {} for a lost runner's lease to run out", base::format_duration(left)));
  std::this_thread::sleep_for(left);
}

}  // namespace

config::Settings replay_on(const std::vector<std::string>& flags, const config::Settings& now,
                           const events::RunStarted& run, std::vector<std::string> hosts) {
  config::Settings settings = config::load_replay(flags, now.line);
  settings.selection.hosts = std::move(hosts);
  if (config::load_flags(now.line).selection.within.empty()) {
    settings.selection.bystanders = run.targets;
    std::ranges::copy(run.bystanders, std::back_inserter(settings.selection.bystanders));
  }
  settings.selection.targets.clear();
  settings.runner.no_limit = false;
  settings.selection.hostfiles.clear();
  settings.selection.all = false;
  settings.rollout.stale = config::load_flags(now.line).rollout.stale;  // not the config file's
  return settings;
}

int retry_run(const config::Settings& now) {
  if (config::load_flags(now.line).selection.names_targets()) {
    throw base::Error("retry takes its targets from the run; leave some out with -x");
  }
  const auto& operands = now.line.operands;
  const auto finished = selection::finished_run(now, operands.empty() ? "" : operands.front());
  const state::RunState& earlier = finished.state;
  const events::RunStarted& run = finished.start;
  std::vector<events::HostId> hosts = earlier.unfinished();
  if (!now.view.states.empty()) {
    const auto states = selection::states_listed(now.view.states);
    std::erase_if(hosts, [&](events::HostId host) {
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

  config::Settings settings = replay_on(run.replay, now, run, earlier.names(hosts));
  rollout::repeat_environment(run, now, settings);
  if (!settings.report.quiet) {
    sys::say(fmt::format("retrying {} of run {}: {}\n  as {}", base::counted(hosts.size(), "host"),
                         run.id, earlier.folded(hosts),
                         config::display_command(config::parse_command_line(run.replay))));
  }
  if (run.check || settings.runner.check) return run_playbook(settings);
  if (!settings.report.quiet) print_earlier_changes(earlier, hosts);
  settings.schedule.owed = owed_by(earlier, hosts);
  if (!settings.schedule.owed.empty()) {
    settings.rollout.converge = false;  // its check would find nothing to apply
    sys::warn(fmt::format("the retried hosts will also run the handlers that are owed:\n{}",
                          base::trim(report::owed_handlers_text(earlier))));
  }
  if (!settings.dry_run && !settings.partition_only) {
    await_leases(earlier, hosts, settings.engine);
  }
  return run_playbook(settings);
}

}  // namespace clushible::cli
