#include "clushible/rollout/rollout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/journal/history.hpp"
#include "clushible/project/project_views.hpp"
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
  Rollout(const config::Settings& settings, Observer& observer, const windows::Windows& windows)
      : settings_(settings),
        observer_(observer),
        windows_(windows),
        locks_(settings, observer),
        preparation_(settings, observer, callbacks()) {
    if (settings.rollout.converge && !settings.runner.check) convergence_.emplace(observer);
  }

  bool run(const state::RunState* check) {
    TargetFilter filter(settings_, preparation_, observer_);
    if (settings_.rollout.stale && !filter.is_idle()) lock_stale_hosts(filter);
    if (filter.is_idle()) {
      observer_.finish_idle(preparation_.start({}), preparation_.engine().project().version);
      return false;
    }
    schedule::Job job = preparation_.plan(filter.targets());
    accept(job, observer_);
    const std::uint32_t excused = filter.leave_out_down(job);
    if (!settings_.rollout.stale) lock_hosts(filter, job);
    warn_of_absent_hosts(job);
    if (check != nullptr) require_as_checked(*check, job);
    filter.retry_before_start(job);

    events::RunStarted start = preparation_.start(job);
    start.tolerated_unreachable += excused;
    job.durations = journal::earlier_durations(observer_.store(), start);
    execute(start, std::move(job));
    return true;
  }

 private:
  engine::Callbacks callbacks() {
    engine::Callbacks callbacks = callbacks_for(observer_);
    callbacks.event = [this](const events::Event& event) { handle(event); };
    callbacks.tick = [this](base::Millis now) {
      observer_.tick(now);
      // With --after-wave, hosts stay locked until that command has run.
      if (!waves_ || settings_.hooks.after_wave.empty()) locks_.release_finished();
    };
    callbacks.asking = [this, tell = callbacks.asking](bool is_asking) {
      has_asked_ = true;
      tell(is_asking);
    };
    callbacks.why_closed = [this] { return windows_.why_closed(std::time(nullptr)); };
    callbacks.project_seen = [this](const auto&... what) { views_.add(what...); };
    callbacks.between_waves = [this](schedule::Scheduler& scheduler, base::Millis now) {
      return waves_->advance(scheduler, now);
    };
    callbacks.host_done = [this](events::HostId host) { locks_.finish_host(host); };
    return callbacks;
  }

  void handle(const events::Event& event) {
    if (const auto* ended = std::get_if<events::RunEnded>(&event.what)) {
      ending_ = *ended;
      end_ = event.at;
    } else if (const auto* project = std::get_if<events::ProjectListed>(&event.what)) {
      // Only `apply` needs the files themselves.
      observer_.event(
          {event.at, settings_.runner.check ? *project : events::ProjectListed{project->version}});
    } else if (convergence_) {
      convergence_->handle(event);
    } else {
      observer_.event(event);
    }
  }

  // After waiting for locks, the runners are restarted: the project may have changed, and idle
  // connections may have been cut. That is skipped after a prompt, since the user may no longer be
  // there to answer it again.
  bool take_locks_and_restart(const TargetFilter& filter) {
    if (!locks_.take(preparation_.start({}), filter.runnable()) || has_asked_) return false;
    preparation_.restart(settings_.rollout.converge);
    views_ = {};
    return true;
  }

  // Under --stale, hosts that another run has locked are dropped from the targets, since that run
  // is converging them.
  void lock_stale_hosts(TargetFilter& filter) {
    take_locks_and_restart(filter);
    nodeset::NodeSet held;
    for (const locks::Conflict& conflict : locks_.skipped()) held = held | conflict.hosts;
    filter.drop_held(held);
    locks_.keep_only(filter.runnable());
  }

  void lock_hosts(const TargetFilter& filter, schedule::Job& job) {
    if (take_locks_and_restart(filter)) preparation_.resurvey(job);
    for (const locks::Conflict& conflict : locks_.skipped()) {
      const std::string reason = describe(conflict.holder);
      std::erase_if(job.hosts, [&](events::HostId host) {
        if (!conflict.hosts.contains(job.targets[host])) return false;
        observer_.event({{}, events::HostEnded{host, events::HostState::locked, reason}});
        return true;
      });
    }
  }

  void warn_of_absent_hosts(const schedule::Job& job) {
    if (job.hosts.empty() || job.decision.unrepeatable.empty()) return;
    const auto warn = [&](std::string_view hosts) {
      const auto text = fmt::format("{} does not see the {}", job.decision.unrepeatable, hosts);
      observer_.event({{}, events::Notice{true, text}});
    };
    if (!locks_.skipped().empty()) warn("locked hosts");
    if (job.targets.size() < preparation_.selected()) warn("hosts that --stale leaves out");
  }

  void require_as_checked(const state::RunState& check, const schedule::Job& job) {
    require_same_project(check, preparation_.engine().project().listing);
    const auto checked =
        static_cast<std::size_t>(std::ranges::count_if(check.hosts(), [](const state::Host& host) {
          return host.started && host.state != events::HostState::unreachable;
        }));
    if (!job.decision.unrepeatable.empty() && job.hosts.size() < checked) {
      throw base::Error(
          "{} saw all {} of the check, and could give another result with only the drifted "
          "ones; run the check's own command without --check, or give --allow-partial",
          job.decision.unrepeatable, base::counted(checked, "host"));
    }
  }

  void execute(const events::RunStarted& start, schedule::Job job) {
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
      preparation_.engine().run(start, std::move(job));
    }
    preparation_.shut_down();
    if (waves_) {
      waves_->finish();
      ending_.command_failed = waves_->has_failed_command();
    }
    for (const std::string& text : views_.warnings()) {
      observer_.event({end_, events::Notice{true, text}});
    }
    observer_.event({std::max(end_, observer_.state().elapsed()), ending_});
    observer_.flush();
  }

  const config::Settings& settings_;
  Observer& observer_;
  const windows::Windows& windows_;
  project::ProjectViews views_;
  std::optional<Convergence> convergence_;
  std::optional<Waves> waves_;
  events::RunEnded ending_;
  base::Millis end_{0};
  bool has_asked_ = false;
  HostLocks locks_;  // declared first, so released after the runners have stopped
  Preparation preparation_;
};

}  // namespace

bool roll_out(const config::Settings& settings, Observer& observer, const windows::Windows& windows,
              const state::RunState* check) {
  return Rollout(settings, observer, windows).run(check);
}

}  // namespace clushible::rollout
