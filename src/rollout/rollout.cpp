#include "clushible/rollout/rollout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/journal/history.hpp"
#include "clushible/rollout/bad_commit.hpp"
#include "clushible/rollout/conclusion.hpp"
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

class Rollout : engine::Client {
 public:
  Rollout(const config::Settings& settings, Observer& observer, const windows::Windows& windows,
          const state::RunState* check)
      : settings_(settings),
        observer_(observer),
        timeline_(observer.timeline),
        windows_(windows),
        locks_(settings, timeline_),
        records_(settings, preparation_),
        inputs_(preparation_, records_, timeline_),
        preparation_(settings, *this, check) {
    if (settings.rollout.converge && !settings.runner.check) convergence_.emplace(timeline_);
  }

  std::optional<engine::Ending> run(const state::RunState* check, const Narrowing& narrow) {
    TargetFilter filter(settings_, preparation_, records_, timeline_);
    Planning planning(settings_, preparation_, records_, filter);
    const auto finish_idle = [&] {
      inputs_.note_project(preparation_.engine().project());
      conclude_idle(settings_, observer_, preparation_.start({}),
                    preparation_.engine().project().version);
      return std::nullopt;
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
      if (wanted->empty()) return {};
      const std::set kept(wanted->begin(), wanted->end());
      for (const events::HostId host : job.hosts) {
        if (kept.contains(host)) continue;
        timeline_.event({{}, events::HostEnded{host, events::HostState::unmatched}});
      }
      job.options.allow_partial = true;
      planning.replan(job, *wanted);
    }
    lock_hosts(filter, planning, job);
    if (job.plan.verdict == schedule::Plan::Verdict::awaits_locks) {
      if (settings_.rollout.stale) return finish_idle();
      leave_all_locked(job);
    }
    accept(job, timeline_);
    for (const auto& notice : preparation_.home().remember(!job.decision.needs_home.empty())) {
      timeline_.event({{}, notice});
    }
    if (check != nullptr) require_same_project(*check, preparation_.engine().project());
    const std::uint32_t excused = filter.report_probes();
    filter.retry_before_start(job);
    if (!settings_.runner.check) add_owed_handlers(job);
    inputs_.begin(job, filter);

    events::RunStarted start = preparation_.start(job);
    start.tolerated_unreachable += excused;
    job.durations = journal::earlier_durations(timeline_.recorder().store(), start);
    job.durations.resize(job.targets.size());
    return execute(start, planning, std::move(job));
  }

 private:
  void event(const events::Event& event) override {
    if (const auto* project = std::get_if<events::ProjectListed>(&event.what)) {
      inputs_.take_listing(event.at, *project);
    } else if (convergence_) {
      convergence_->handle(event);
    } else {
      timeline_.event(event);
    }
  }

  void tick(base::Millis now) override {
    observer_.tick(now);
    if (!gate_ || !gate_->unlocks()) locks_.release_finished();
  }

  void asking(bool is_asking) override {
    has_asked_ = true;
    observer_.asking(is_asking);
  }

  void inform(std::string_view text) override { observer_.inform(text); }
  void interrupted() override { observer_.interrupted(); }
  void printed(events::AttemptId attempt, std::string_view runner,
               std::string_view lines) override {
    observer_.printed(attempt, runner, lines);
  }
  bool output(const messages::CallbackOutput& what) override { return observer_.output(what); }

  void files_edited(const Names& paths) override { edited_.insert(paths.begin(), paths.end()); }
  void files_read(const events::Digests& files) override { inputs_.take_files(files); }
  void host_done(events::HostId host) override { locks_.finish_host(host); }
  void shared(const HostDigests& digests) override {
    if (!convergence_ || convergence_->is_applying()) inputs_.take_digests(digests);
  }

  std::optional<std::string> why_closed() override {
    return windows_.why_closed(std::time(nullptr));
  }

  bool between_waves(schedule::Scheduler& scheduler, base::Millis now) override {
    leave_out_new_holds(scheduler, now);
    return gate_->advance(scheduler, now);
  }

  void admit(const Names& hosts) override {
    if (convergence_ || gate_)
      throw base::Error("--converge, --waves and --drain need all names first");
    preparation_.check_guards(nodeset::NodeSet(hosts));
    locks_.add(timeline_.state().run(), hosts);
    const auto holds = selection::holds_now(settings_);
    for (const std::string& host : settings_.runner.check ? Names() : hosts) {
      if (const events::Hold* hold = hold_of(holds, host)) {
        throw base::Error("{} is {}", host, describe(*hold));
      }
    }
  }

  // A host may wait days for its turn.
  void leave_out_new_holds(schedule::Scheduler& scheduler, base::Millis now) {
    try {
      const auto holds = selection::holds_now(settings_);
      for (const events::HostId host :
           holds.empty() ? std::vector<events::HostId>() : scheduler.held()) {
        const events::Hold* hold = hold_of(holds, timeline_.state().name(host));
        if (hold != nullptr) scheduler.leave_out(host, describe(*hold));
      }
    } catch (const base::Error& error) {
      timeline_.event({now, events::Notice{true, error.what()}});
      scheduler.stop(schedule::Stop::halt, error.what());
    }
  }

  // After waiting for locks, the runners are restarted: the project may have changed, and idle
  // connections may have been cut. That is skipped after a prompt, since the user may no longer be
  // there to answer it again.
  bool take_locks_and_restart(const std::vector<std::string>& hosts) {
    if (!locks_.take(preparation_.start({}), hosts) || has_asked_) return false;
    preparation_.restart(settings_.rollout.converge);
    edited_.clear();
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
      timeline_.event({{}, events::HostEnded{host, events::HostState::locked, reason}});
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

  engine::Ending execute(const events::RunStarted& start, Planning& planning, schedule::Job job) {
    locks_.allow_early_release(preparation_.survey(), job.plan);
    if (drains(settings_)) {
      gate_ = std::make_unique<Drain>(settings_, timeline_, locks_, start, job);
    } else if (job.holds_hosts) {
      gate_ = std::make_unique<Waves>(settings_, timeline_, locks_, preparation_.waves());
    }
    engine::Ending ending;
    if (convergence_) {
      ending = convergence_->check(preparation_, start, job);
      try {
        if (ending.signal == 0)
          ending = convergence_->apply(preparation_, planning, start, std::move(job));
      } catch (const engine::Interrupted& interrupted) {
        ending.signal = interrupted.signal;
      }
    } else {
      ending = preparation_.engine().run(start, std::move(job));
    }
    const base::Millis end = preparation_.now();
    preparation_.shut_down();
    const bool command_failed = gate_ && !gate_->finish();
    report_bad_commit(settings_, timeline_);
    if (const auto rebooted = rebooted_hosts(timeline_.state()); !rebooted.empty()) {
      timeline_.event(
          {end, events::Notice{true, fmt::format("{} rebooted between two tasks, and may have "
                                                 "lost what the earlier ones did; it stays stale",
                                                 rebooted)}});
    }
    if (!edited_.empty()) {
      const Names paths(edited_.begin(), edited_.end());
      timeline_.event(
          {end, events::Notice{true, fmt::format("project files were edited during the run: {}; "
                                                 "hosts may have got either version",
                                                 base::some_of(paths))}});
      timeline_.event({end, events::ProjectEdited{paths}});
    }
    inputs_.note_project();
    timeline_.event({std::max(end, timeline_.state().elapsed()),
                     events::RunEnded{ending.signal, command_failed}});
    timeline_.recorder().flush();
    return ending;
  }

  const config::Settings& settings_;
  Observer& observer_;
  Timeline& timeline_;
  const windows::Windows& windows_;
  std::set<std::string> edited_;  // project files, during the run
  std::optional<Convergence> convergence_;
  std::unique_ptr<Gate> gate_;
  bool has_asked_ = false;
  HostLocks locks_;
  HostRecords records_;
  Inputs inputs_;
  Preparation preparation_;  // last, so that the runners stop before any of the others goes
};

}  // namespace

std::optional<engine::Ending> roll_out(const config::Settings& settings, Observer& observer,
                                       const windows::Windows& windows,
                                       const state::RunState* check, const Narrowing& narrow) {
  return Rollout(settings, observer, windows, check).run(check, narrow);
}

}  // namespace clushible::rollout
