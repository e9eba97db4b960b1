#include "clushible/rollout/rollout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/guard/locks.hpp"
#include "clushible/guard/project_views.hpp"
#include "clushible/journal/history.hpp"
#include "clushible/rollout/convergence.hpp"
#include "clushible/rollout/preparation.hpp"
#include "clushible/rollout/version.hpp"
#include "clushible/rollout/waves.hpp"

namespace clushible::rollout {
namespace {

std::unique_ptr<guard::Locks> lock_hosts(const config::Settings& settings,
                                         const model::RunStarted& run,
                                         const guard::Locks::Waiting& waiting) {
  guard::Options options = settings.guard;
  if (const base::Millis limit = settings.engine.run_timeout; limit.count() > 0) {
    options.lock_timeout =
        options.lock_timeout.count() > 0 ? std::min(options.lock_timeout, limit) : limit;
  }
  return std::make_unique<guard::Locks>(
      journal::state_directory(settings.journal),
      guard::Holder{run.user, run.controller, run.summary, run.cluster, run.pid},
      nodeset::NodeSet(run.targets), options, waiting);
}

void leave_out(const std::vector<guard::Conflict>& held, schedule::Job& job, Observer& observer) {
  for (const guard::Conflict& conflict : held) {
    const std::string reason = describe(conflict.holder);
    std::erase_if(job.hosts, [&](model::HostId host) {
      if (!conflict.hosts.contains(job.targets[host])) return false;
      observer.event({{}, model::HostEnded{host, model::HostState::locked, reason}});
      return true;
    });
  }
  if (!held.empty() && !job.hosts.empty() && !job.decision.unrepeatable.empty()) {
    const auto text = fmt::format("{} does not see the locked hosts", job.decision.unrepeatable);
    observer.event({{}, model::Notice{true, text}});
  }
}

void require_as_checked(const model::RunState& check, Preparation& preparation,
                        const schedule::Job& job) {
  require_same_project(check, preparation.fleet().project().listing);
  const auto& hazards = preparation.survey().hazards;
  const auto reader = std::ranges::find(hazards, model::HazardKind::reads, &model::Hazard::kind);
  const std::size_t checked =
      check.hosts().size() - check.hosts_in(model::HostState::unmatched).size();
  if (reader != hazards.end() && !job.decision.unrepeatable.empty() && job.hosts.size() < checked) {
    throw base::Error(
        "{} at {} saw all {} of the check, and could give another result with only the drifted "
        "ones; run the check's own command without --check",
        reader->what, reader->where, base::counted(checked, "host"));
  }
}

}  // namespace

void roll_out(const config::Settings& settings, Observer& observer, const guard::Windows& windows,
              const model::RunState* check) {
  guard::ProjectViews views;
  std::optional<Convergence> convergence;
  if (settings.guard.converge && !settings.runner.check) convergence.emplace(observer);

  engine::Watcher watcher = watcher_for(observer);
  watcher.why_closed = [&] { return windows.why_closed(std::time(nullptr)); };
  watcher.seen = [&](const auto&... what) { views.add(what...); };
  bool has_asked = false;
  watcher.asking = [&, tell = watcher.asking](bool is_asking) {
    has_asked = true;
    tell(is_asking);
  };
  model::RunEnded ending;
  base::Millis end{0};
  watcher.event = [&](const model::Event& event) {
    if (const auto* ended = std::get_if<model::RunEnded>(&event.what)) {
      ending = *ended;
      end = event.at;
    } else if (const auto* project = std::get_if<model::ProjectListed>(&event.what)) {
      // Only `apply` needs the files themselves.
      observer.event(
          {event.at, settings.runner.check ? *project : model::ProjectListed{project->version}});
    } else if (convergence) {
      convergence->hear(event);
    } else {
      observer.event(event);
    }
  };
  std::optional<Waves> waves;
  watcher.between_waves = [&](schedule::Scheduler& scheduler, base::Millis now) {
    return waves->advance(scheduler, now);
  };

  std::unique_ptr<guard::Locks> locks;  // they outlast the runners' work
  Preparation preparation(settings, observer, watcher);
  schedule::Job job = preparation.plan();
  accept(job, observer);
  if (!settings.runner.check) {
    bool has_waited = false;
    locks = lock_hosts(settings, preparation.start(job), [&](const std::string& text) {
      has_waited = true;
      observer.event({{}, model::Notice{false, text}});
    });
    leave_out(locks->skipped(), job, observer);
    // The project may be newer by now, and idle connections cut. But a user who has given a
    // password may have walked away.
    if (has_waited && !has_asked) {
      preparation.replan(job, settings.guard.converge);
      views = {};
    }
  }
  if (check != nullptr) require_as_checked(*check, preparation, job);
  if (job.holds_hosts) waves.emplace(settings, observer, preparation.waves(), [](const auto&) {});
  const model::RunStarted start = preparation.start(job);
  job.durations = journal::earlier_durations(observer.store(), start);
  if (convergence) {
    convergence->check(preparation, start, job);
    try {
      if (ending.signal == 0) convergence->apply(preparation, start, std::move(job));
    } catch (const engine::Interrupted& interrupted) {
      ending.signal = interrupted.signal;
    }
  } else {
    preparation.fleet().run(start, std::move(job));
  }
  preparation.leave();
  if (waves) {
    waves->finish();
    ending.command_failed = waves->has_failed_command();
  }
  for (const std::string& text : views.warnings()) observer.event({end, model::Notice{true, text}});
  observer.event({std::max(end, observer.state().elapsed()), ending});
}

}  // namespace clushible::rollout
