#include "clushible/rollout/rollout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/journal/history.hpp"
#include "clushible/project/project_views.hpp"
#include "clushible/rollout/bad_commit.hpp"
#include "clushible/rollout/convergence.hpp"
#include "clushible/rollout/drain.hpp"
#include "clushible/rollout/host_locks.hpp"
#include "clushible/rollout/inputs.hpp"
#include "clushible/rollout/planning.hpp"
#include "clushible/rollout/version.hpp"
#include "clushible/rollout/waves.hpp"
#include "clushible/selection/fleet.hpp"

namespace clushible::rollout {
namespace {

std::string rebooted_hosts(const state::RunState& state) {
  std::vector<events::HostId> hosts;
  for (events::HostId host = 0; host < state.hosts().size(); ++host) {
    if (state.hosts()[host].has_rebooted) hosts.push_back(host);
  }
  return state.folded(hosts);
}

class Rollout {
 public:
  Rollout(const config::Settings& settings, Observer& observer, const windows::Windows& windows,
          const state::RunState* check)
      : settings_(settings),
        observer_(observer),
        windows_(windows),
        locks_(settings, observer),
        records_(settings, preparation_),
        inputs_(preparation_, records_, observer),
        preparation_(settings, observer, callbacks(), check) {
    if (settings.rollout.converge && !settings.runner.check) convergence_.emplace(observer);
  }

  bool run(const state::RunState* check, const Narrowing& narrow) {
    TargetFilter filter(settings_, preparation_, records_, observer_);
    Planning planning(settings_, preparation_, records_, filter);
    const auto finish_idle = [&] {
      inputs_.note_project(preparation_.engine().project());
      observer_.finish_idle(preparation_.start({}), preparation_.engine().project().version);
      return false;
    };
    if (settings_.rollout.stale && !filter.is_idle()) lock_stale_hosts(filter, planning);
    if (filter.is_idle()) return finish_idle();
    if (check != nullptr) {
      require_same_project(*check, preparation_.engine().project());
      planning.trust(check->names(check->hosts_in(events::HostState::ok)));
    }
    schedule::Job job = planning.plan();
    if (!job.decision.refusal.empty()) throw base::Error("{}", job.decision.refusal);
    if (const auto wanted = narrow ? narrow(preparation_, job) : std::nullopt) {
      if (wanted->empty()) return false;
      const std::set kept(wanted->begin(), wanted->end());
      for (const events::HostId host : job.hosts) {
        if (kept.contains(host)) continue;
        observer_.event({{}, events::HostEnded{host, events::HostState::unmatched}});
      }
      job.options.allow_partial = true;
      planning.replan(job, *wanted);
    }
    lock_hosts(filter, planning, job);
    if (job.plan.verdict == schedule::Plan::Verdict::awaits_locks) {
      if (settings_.rollout.stale) return finish_idle();
      leave_all_locked(job);
    }
    accept(job, observer_);
    for (const auto& notice : preparation_.home().remember(!job.decision.needs_home.empty())) {
      observer_.event({{}, notice});
    }
    if (check != nullptr) require_same_project(*check, preparation_.engine().project());
    const std::uint32_t excused = filter.report_probes();
    filter.retry_before_start(job);
    if (!settings_.runner.check) add_owed_handlers(job);
    inputs_.begin(job, filter);

    events::RunStarted start = preparation_.start(job);
    start.tolerated_unreachable += excused;
    job.durations = journal::earlier_durations(observer_.store(), start);
    job.durations.resize(job.targets.size());
    execute(start, planning, std::move(job));
    return true;
  }

 private:
  engine::Callbacks callbacks() {
    engine::Callbacks callbacks = callbacks_for(observer_);
    callbacks.event = [this](const events::Event& event) { handle(event); };
    callbacks.tick = [this](base::Millis now) {
      observer_.tick(now);
      if (!gate_ || !gate_->unlocks()) locks_.release_finished();
    };
    callbacks.asking = [this, tell = callbacks.asking](bool is_asking) {
      has_asked_ = true;
      tell(is_asking);
    };
    callbacks.why_closed = [this] { return windows_.why_closed(std::time(nullptr)); };
    callbacks.project_seen = [this](const auto&... what) { views_.add(what...); };
    callbacks.files_read = [this](const auto& files) { inputs_.take_files(files); };
    callbacks.between_waves = [this](schedule::Scheduler& scheduler, base::Millis now) {
      leave_out_new_holds(scheduler, now);
      return gate_->advance(scheduler, now);
    };
    callbacks.host_done = [this](events::HostId host) { locks_.finish_host(host); };
    callbacks.shared = [this](const auto& digests) {
      if (!convergence_ || convergence_->is_applying()) inputs_.take_digests(digests);
    };
    return callbacks;
  }

  void handle(const events::Event& event) {
    if (const auto* ended = std::get_if<events::RunEnded>(&event.what)) {
      ending_ = *ended;
      end_ = event.at;
    } else if (const auto* project = std::get_if<events::ProjectListed>(&event.what)) {
      inputs_.take_listing(event.at, *project);
    } else if (convergence_) {
      convergence_->handle(event);
    } else {
      observer_.event(event);
    }
  }

  // A host may wait days for its turn.
  void leave_out_new_holds(schedule::Scheduler& scheduler, base::Millis now) {
    try {
      const auto holds = selection::holds_now(settings_);
      for (const events::HostId host :
           holds.empty() ? std::vector<events::HostId>() : scheduler.held()) {
        const events::Hold* hold = hold_of(holds, observer_.state().name(host));
        if (hold != nullptr) scheduler.leave_out(host, describe(*hold));
      }
    } catch (const base::Error& error) {
      observer_.event({now, events::Notice{true, error.what()}});
      scheduler.stop(schedule::Stop::halt, error.what());
    }
  }

  // After waiting for locks, the runners are restarted: the project may have changed, and idle
  // connections may have been cut. That is skipped after a prompt, since the user may no longer be
  // there to answer it again.
  bool take_locks_and_restart(const std::vector<std::string>& hosts) {
    if (!locks_.take(preparation_.start({}), hosts) || has_asked_) return false;
    preparation_.restart(settings_.rollout.converge);
    views_ = {};
    return true;
  }

  // Under --stale, hosts that another run has locked are dropped from the targets, since that run
  // is converging them.
  void lock_stale_hosts(TargetFilter& filter, Planning& planning) {
    take_locks_and_restart(filter.runnable());
    nodeset::NodeSet locked;
    for (const locks::Conflict& conflict : locks_.skipped()) locked = locked | conflict.hosts;
    planning.avoid(locked);
    filter.drop_locked(locked);
    locks_.keep_only(filter.runnable());
  }

  void lock_hosts(TargetFilter& filter, Planning& planning, schedule::Job& job) {
    const auto touched = Planning::touched_by(job);
    if (locks_.has_all(touched) || job.plan.verdict != schedule::Plan::Verdict::go) return;
    const bool has_restarted = take_locks_and_restart(touched);
    if (has_restarted) {
      records_.read_again();
      preparation_.resurvey(job);
    }
    // A hold that comes after this finds the locks, and warns of them.
    filter.read_holds();
    std::vector<events::HostId> wanted = job.hosts;
    for (const locks::Conflict& conflict : locks_.skipped()) {
      planning.avoid(conflict.hosts);
      end_as_locked(wanted, describe(conflict.holder), [&](events::HostId host) {
        return conflict.hosts.contains(job.targets[host]);
      });
    }
    if (!has_restarted && locks_.skipped().empty() && filter.holds().empty()) return;
    planning.replan(job, wanted);
    if (job.decision.refusal.empty() && job.plan.verdict == schedule::Plan::Verdict::go &&
        !locks_.has_all(Planning::touched_by(job))) {
      throw base::Error("the project has changed during the wait for locks; run this again");
    }
  }

  void end_as_locked(std::vector<events::HostId>& hosts, const std::string& reason,
                     auto&& is_locked) {
    std::erase_if(hosts, [&](events::HostId host) {
      if (!is_locked(host)) return false;
      observer_.event({{}, events::HostEnded{host, events::HostState::locked, reason}});
      return true;
    });
  }

  void leave_all_locked(schedule::Job& job) {
    const schedule::Demand& unmet = job.plan.unmet;
    end_as_locked(job.hosts,
                  fmt::format("{} needs {}, which another run holds", schedule::cite(unmet.tie),
                              nodeset::fold(names_of(job, unmet.hosts))),
                  [](events::HostId) { return true; });
  }

  // `retry` has brought those of its run, which also know their play.
  void add_owed_handlers(schedule::Job& job) {
    auto& owed = job.options.owed;
    std::set<std::pair<std::string, std::string>> known;
    for (const events::Owed& it : owed) known.emplace(it.host, it.task.name);
    std::ranges::copy_if(records_.owed_by(names_of(job, job.hosts)), std::back_inserter(owed),
                         [&](const auto& it) {
                           return !known.contains({it.host, it.task.name});
                         });
  }

  void execute(const events::RunStarted& start, Planning& planning, schedule::Job job) {
    locks_.allow_early_release(preparation_.survey(), job.plan);
    if (drains(settings_)) {
      gate_ = std::make_unique<Drain>(settings_, observer_, locks_, start, job);
    } else if (job.holds_hosts) {
      gate_ = std::make_unique<Waves>(settings_, observer_, locks_, preparation_.waves());
    }
    if (convergence_) {
      convergence_->check(preparation_, start, job);
      try {
        if (ending_.signal == 0) convergence_->apply(preparation_, planning, start, std::move(job));
      } catch (const engine::Interrupted& interrupted) {
        ending_.signal = interrupted.signal;
      }
    } else {
      preparation_.engine().run(start, std::move(job));
    }
    preparation_.shut_down();
    ending_.command_failed = gate_ && !gate_->finish();
    report_bad_commit(settings_, observer_);
    for (const std::string& text : views_.warnings()) {
      observer_.event({end_, events::Notice{true, text}});
    }
    if (const auto rebooted = rebooted_hosts(observer_.state()); !rebooted.empty()) {
      observer_.event(
          {end_, events::Notice{true, fmt::format("{} rebooted between two tasks, and may have "
                                                  "lost what the earlier ones did; it stays stale",
                                                  rebooted)}});
    }
    if (const auto& edited = views_.edited(); !edited.empty()) {
      observer_.event({end_, events::ProjectEdited{{edited.begin(), edited.end()}}});
    }
    inputs_.note_project();
    observer_.event({std::max(end_, observer_.state().elapsed()), ending_});
    observer_.flush();
  }

  const config::Settings& settings_;
  Observer& observer_;
  const windows::Windows& windows_;
  project::ProjectViews views_;
  std::optional<Convergence> convergence_;
  std::unique_ptr<Gate> gate_;
  events::RunEnded ending_;
  base::Millis end_{0};
  bool has_asked_ = false;
  HostLocks locks_;
  HostRecords records_;
  Inputs inputs_;
  Preparation preparation_;  // last, so that the runners stop before any of the others goes
};

}  // namespace

bool roll_out(const config::Settings& settings, Observer& observer, const windows::Windows& windows,
              const state::RunState* check, const Narrowing& narrow) {
  return Rollout(settings, observer, windows, check).run(check, narrow);
}

}  // namespace clushible::rollout
