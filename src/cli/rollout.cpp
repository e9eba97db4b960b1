#include "clushible/cli/rollout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clushible/cli/convergence.hpp"
#include "clushible/cli/preparation.hpp"
#include "clushible/guard/locks.hpp"
#include "clushible/guard/project_views.hpp"
#include "clushible/journal/history.hpp"

namespace clushible::cli {
namespace {

// Hosts that are skipped end here, and leave the job.
std::unique_ptr<guard::Locks> lock_hosts(const config::Settings& settings, Observer& observer,
                                         const model::RunStarted& run, schedule::Job& job) {
  guard::Options options = settings.guard;
  if (const base::Millis limit = settings.engine.run_timeout; limit.count() > 0) {
    const bool has_own = options.lock_timeout.count() > 0;
    options.lock_timeout = has_own ? std::min(options.lock_timeout, limit) : limit;
  }
  auto locks = std::make_unique<guard::Locks>(
      journal::state_directory(settings.journal),
      guard::Holder{run.user, run.controller, run.summary, run.cluster, run.pid},
      nodeset::NodeSet(job.targets), options, [&](const std::string& text) {
        observer.event({{}, model::Notice{false, text}});
      });
  for (const guard::Conflict& conflict : locks->skipped()) {
    const std::string reason = describe(conflict.holder);
    std::erase_if(job.hosts, [&](model::HostId host) {
      if (!conflict.hosts.contains(job.targets[host])) return false;
      observer.event({{}, model::HostEnded{host, model::HostState::locked, reason}});
      return true;
    });
  }
  if (!locks->skipped().empty() && !job.hosts.empty() && !job.decision.unrepeatable.empty()) {
    observer.event({{},
                    model::Notice{true, fmt::format("{} does not see the locked hosts",
                                                    job.decision.unrepeatable)}});
  }
  return locks;
}

}  // namespace

void roll_out(const config::Settings& settings, Observer& observer, const guard::Windows& windows) {
  guard::ProjectViews views;
  std::optional<Convergence> convergence;
  if (settings.guard.converge && !settings.runner.check) convergence.emplace(observer);

  engine::Watcher watcher = watcher_for(observer);
  watcher.why_closed = [&] { return windows.why_closed(std::time(nullptr)); };
  watcher.seen = [&](const auto&... what) { views.add(what...); };
  model::RunEnded ending;
  base::Millis end{0};
  watcher.event = [&](const model::Event& event) {
    if (const auto* ended = std::get_if<model::RunEnded>(&event.what)) {
      ending = *ended;
      end = event.at;
    } else if (convergence) {
      convergence->hear(event);
    } else {
      observer.event(event);
    }
  };

  std::unique_ptr<guard::Locks> locks;  // they outlast the runners' work
  Preparation preparation(settings, observer, watcher);
  schedule::Job job = preparation.plan();
  accept(job, observer);
  if (!settings.runner.check) locks = lock_hosts(settings, observer, preparation.start(job), job);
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
  for (const std::string& text : views.warnings()) observer.event({end, model::Notice{true, text}});
  observer.event({std::max(end, observer.state().elapsed()), ending});
}

}  // namespace clushible::cli
