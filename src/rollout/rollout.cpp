#include "clushible/rollout/rollout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/guard/project_views.hpp"
#include "clushible/journal/history.hpp"
#include "clushible/rollout/convergence.hpp"
#include "clushible/rollout/host_locks.hpp"
#include "clushible/rollout/preparation.hpp"
#include "clushible/rollout/target_filter.hpp"
#include "clushible/rollout/version.hpp"
#include "clushible/rollout/waves.hpp"

namespace clushible::rollout {
namespace {

class Rollout {
 public:
  Rollout(const config::Settings& settings, Observer& observer, const guard::Windows& windows)
      : settings_(settings),
        observer_(observer),
        windows_(windows),
        locks_(settings, observer),
        preparation_(settings, observer, watcher()) {
    if (settings.guard.converge && !settings.runner.check) convergence_.emplace(observer);
  }

  bool run(const model::RunState* check) {
    TargetFilter filter(settings_, preparation_, observer_);
    if (settings_.guard.stale && !filter.is_idle()) lock_stale_hosts(filter);
    if (filter.is_idle()) {
      observer_.finish_idle(preparation_.start({}), preparation_.fleet().project().version);
      return false;
    }
    schedule::Job job = preparation_.plan(filter.targets());
    accept(job, observer_);
    const std::uint32_t excused = filter.leave_out_down(job);
    if (!settings_.guard.stale) lock_hosts(filter, job);
    warn_of_absent_hosts(job);
    if (check != nullptr) require_as_checked(*check, job);
    filter.retry_before_start(job);

    model::RunStarted start = preparation_.start(job);
    start.tolerated_unreachable += excused;
    job.durations = journal::earlier_durations(observer_.store(), start);
    execute(start, std::move(job));
    return true;
  }

 private:
  engine::Watcher watcher() {
    engine::Watcher watcher = watcher_for(observer_);
    watcher.event = [this](const model::Event& event) { hear(event); };
    watcher.tick = [this](base::Millis now) {
      observer_.tick(now);
      // The after-command of a wave is still to touch its hosts.
      if (!waves_ || settings_.guard.after_wave.empty()) locks_.release_finished();
    };
    watcher.asking = [this, tell = watcher.asking](bool is_asking) {
      has_asked_ = true;
      tell(is_asking);
    };
    watcher.why_closed = [this] { return windows_.why_closed(std::time(nullptr)); };
    watcher.seen = [this](const auto&... what) { views_.add(what...); };
    watcher.between_waves = [this](schedule::Scheduler& scheduler, base::Millis now) {
      return waves_->advance(scheduler, now);
    };
    watcher.host_done = [this](model::HostId host) { locks_.finish_host(host); };
    return watcher;
  }

  void hear(const model::Event& event) {
    if (const auto* ended = std::get_if<model::RunEnded>(&event.what)) {
      ending_ = *ended;
      end_ = event.at;
    } else if (const auto* project = std::get_if<model::ProjectListed>(&event.what)) {
      // Only `apply` needs the files themselves.
      observer_.event(
          {event.at, settings_.runner.check ? *project : model::ProjectListed{project->version}});
    } else if (convergence_) {
      convergence_->hear(event);
    } else {
      observer_.event(event);
    }
  }

  // After a wait the project may be newer, and idle connections cut. But a user who has given a
  // password may have walked away.
  bool take_locks_and_restart(const TargetFilter& filter) {
    if (!locks_.take(preparation_.start({}), filter.runnable()) || has_asked_) return false;
    preparation_.restart(settings_.guard.converge);
    views_ = {};
    return true;
  }

  // Hosts that another run is converging are no work for this one, and so are not among its
  // targets.
  void lock_stale_hosts(TargetFilter& filter) {
    take_locks_and_restart(filter);
    nodeset::NodeSet held;
    for (const guard::Conflict& conflict : locks_.skipped()) held = held | conflict.hosts;
    filter.drop_held(held);
    locks_.keep_only(filter.runnable());
  }

  void lock_hosts(const TargetFilter& filter, schedule::Job& job) {
    if (take_locks_and_restart(filter)) preparation_.resurvey(job);
    for (const guard::Conflict& conflict : locks_.skipped()) {
      const std::string reason = describe(conflict.holder);
      std::erase_if(job.hosts, [&](model::HostId host) {
        if (!conflict.hosts.contains(job.targets[host])) return false;
        observer_.event({{}, model::HostEnded{host, model::HostState::locked, reason}});
        return true;
      });
    }
  }

  void warn_of_absent_hosts(const schedule::Job& job) {
    if (job.hosts.empty() || job.decision.unrepeatable.empty()) return;
    const auto warn = [&](std::string_view hosts) {
      const auto text = fmt::format("{} does not see the {}", job.decision.unrepeatable, hosts);
      observer_.event({{}, model::Notice{true, text}});
    };
    if (!locks_.skipped().empty()) warn("locked hosts");
    if (job.targets.size() < preparation_.selected()) warn("hosts that --stale leaves out");
  }

  void require_as_checked(const model::RunState& check, const schedule::Job& job) {
    require_same_project(check, preparation_.fleet().project().listing);
    const auto checked =
        static_cast<std::size_t>(std::ranges::count_if(check.hosts(), [](const model::Host& host) {
          return host.started && host.state != model::HostState::unreachable;
        }));
    if (!job.decision.unrepeatable.empty() && job.hosts.size() < checked) {
      throw base::Error(
          "{} saw all {} of the check, and could give another result with only the drifted "
          "ones; run the check's own command without --check, or give --allow-partial",
          job.decision.unrepeatable, base::counted(checked, "host"));
    }
  }

  void execute(const model::RunStarted& start, schedule::Job job) {
    locks_.allow_early_release(preparation_.survey());
    if (job.holds_hosts) {
      waves_.emplace(settings_, observer_, preparation_.waves(),
                     [this] { locks_.release_finished(); });
    }
    if (convergence_) {
      convergence_->check(preparation_, start, job);
      try {
        if (ending_.signal == 0) convergence_->apply(preparation_, start, std::move(job));
      } catch (const engine::Interrupted& interrupted) {
        ending_.signal = interrupted.signal;
      }
    } else {
      preparation_.fleet().run(start, std::move(job));
    }
    preparation_.leave();
    if (waves_) {
      waves_->finish();
      ending_.command_failed = waves_->has_failed_command();
    }
    for (const std::string& text : views_.warnings()) {
      observer_.event({end_, model::Notice{true, text}});
    }
    observer_.event({std::max(end_, observer_.state().elapsed()), ending_});
    observer_.flush();
  }

  const config::Settings& settings_;
  Observer& observer_;
  const guard::Windows& windows_;
  guard::ProjectViews views_;
  std::optional<Convergence> convergence_;
  std::optional<Waves> waves_;
  model::RunEnded ending_;
  base::Millis end_{0};
  bool has_asked_ = false;
  HostLocks locks_;  // they outlast the runners' work
  Preparation preparation_;
};

}  // namespace

bool roll_out(const config::Settings& settings, Observer& observer, const guard::Windows& windows,
              const model::RunState* check) {
  return Rollout(settings, observer, windows).run(check);
}

}  // namespace clushible::rollout
