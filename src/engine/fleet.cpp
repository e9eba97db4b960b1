#include "clushible/engine/fleet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "briefing.hpp"
#include "conductor.hpp"
#include "host_endings.hpp"
#include "pump.hpp"
#include "questions.hpp"

namespace clushible::engine {
namespace {

using namespace std::chrono_literals;

constexpr base::Millis tick_interval = 100ms;
constexpr base::Millis longest_turn = 1s;  // anything longer means that the controller stood still
constexpr base::Millis patience_with_first_runner = 10s;

}  // namespace

class Fleet::Loop {
 public:
  Loop(Setup setup, Watcher watcher)
      : setup_(std::move(setup)),
        watcher_(with_endings(std::move(watcher))),
        roster_(pump_.loop(), setup_,
                {[this](RunnerId runner, protocol::Line line) { hear(runner, std::move(line)); },
                 [this](RunnerId runner, const Loss& loss, base::Millis safe_at) {
                   lose(runner, loss, safe_at);
                 },
                 watcher_.inform}),
        briefing_(roster_, setup_, watcher_),
        questions_(roster_, setup_.runner, watcher_),
        prober_(roster_),
        last_turn_(roster_.now()) {}

  const model::Inventory& inventory() {
    prepare([&] { return briefing_.inventory().has_value(); });
    return briefing_.inventory().value();
  }

  const model::ProjectListed& project() {
    const base::Millis began = roster_.now();
    prepare([&] {
      const base::Millis waited = roster_.now() - began;
      return choose_project(waited > patience_with_first_runner) ||
             waited > patience_with_first_runner + setup_.engine.runner_timeout;
    });
    if (!project_) {
      throw base::Error(
          "no runner has listed the project's files in time; look for a hung mount, or raise "
          "--runner-timeout");
    }
    if (project_->version.empty()) {
      throw base::Error(
          "the playbook's folders hold too many files to tell whether they have changed; move bulk "
          "data out of them");
    }
    return *project_;
  }

  model::HostProbes probe_hosts(const std::vector<std::string>& hosts,
                                const schedule::Options& options) {
    model::HostProbes found;
    prober_.probe_all(hosts, options, [&](const std::string& host, model::HostProbe probe) {
      found[host] = std::move(probe);
    });
    prepare([&] { return !prober_.is_busy(); });
    return found;
  }

  void pause(base::Millis span) {
    const base::Millis end = roster_.now() + span;
    prepare([&] { return roster_.now() >= end; });
  }

  const model::Survey& survey(const std::vector<std::string>& targets) {
    roster_.announce_targets(targets);
    prepare([&] { return briefing_.survey().has_value(); });
    return briefing_.survey().value();
  }

  std::vector<schedule::Runner> runners(const schedule::Options& options, base::Millis patience) {
    prepare([&] {
      return std::ranges::none_of(roster_.members(), [&](const Member& member) {
        return member.session && !member.probe && roster_.now() - member.opened < patience;
      });
    });
    options_ = options;
    std::vector<schedule::Runner> runners;
    for (const Member& member : roster_.members()) {
      runners.push_back({member.name, capacity_of(member)});
    }
    return runners;
  }

  void run(model::RunStarted start, schedule::Job job) {
    start.tasks = briefing_.survey().value_or(model::Survey{}).tasks;
    const bool meets = schedule::meets(job.decision.mode);
    needs_sharing_ = meets || job.decision.mode == schedule::Mode::independent;
    needs_one_release_ = meets || questions_.shares_inventory();
    // Independent hosts can move to a runner that comes late; others need it from the start.
    const bool is_fluid = job.decision.mode == schedule::Mode::independent &&
                          job.options.nsets == 0 &&
                          job.options.distribution == schedule::Distribution::automatic;
    const base::Millis patience =
        !job.options.placement.empty() ? base::Millis::max() : (is_fluid ? 1s : 10s);
    job.rejoin = setup_.engine.runner_timeout;
    has_waves_left_ = job.holds_hosts;
    auto fleet = runners(job.options, patience);
    endings_.emplace(roster_, prober_, watcher_, job.targets, setup_.engine.records_boots);
    Conductor& conductor =
        conductor_.emplace(roster_, watcher_, std::move(start), std::move(job), std::move(fleet));
    for (RunnerId runner = 0; runner < roster_.members().size(); ++runner) welcome(runner);
    conducting_since_ = roster_.now();
    if (has_waves_left_) conductor.begin();
    tick();
    drive([&] {
      return conductor.refusal() ||
             (is_cancelled_ ? conductor.scheduler().finished() : is_resting() && !has_waves_left_);
    });
    if (const auto& refusal = conductor.refusal()) {
      throw base::Error("Ansible stopped before any task: {}", *refusal);
    }
    tell_project(true);
    briefing_.name_absentees();
    part();
    for (const int late : pump_.take_signals()) signal_ = late;
    conductor.end(signal_);
  }

  void part() {
    questions_.withdraw_prompts();
    roster_.part(pump_);
  }

 private:
  Watcher with_endings(Watcher watcher) {
    watcher.event = [this, tell = watcher.event](const model::Event& event) {
      tell(event);
      if (endings_) endings_->hear(event);
    };
    return watcher;
  }

  bool is_resting() { return conductor_->scheduler().finished() && !prober_.is_busy(); }

  std::optional<schedule::Capacity> capacity_of(const Member& member) const {
    if (!member.session || !member.probe || !briefing_.survey()) return {};
    return schedule::capacity_of(member.name, *member.probe, options_, briefing_.survey()->forks);
  }

  // Runners can differ in files outside the project, so the same one speaks in each run if it can.
  bool choose_project(bool takes_any) {
    for (const Member& member : roster_.members()) {
      if (project_) break;
      if (member.parsed) project_ = member.project;
      if (member.session && !takes_any) break;
    }
    return project_.has_value();
  }

  void tell_project(bool takes_any) {
    if (has_told_project_ || !choose_project(takes_any)) return;
    has_told_project_ = true;
    watcher_.event({roster_.now(), *project_});
  }

  void cancel(model::HostState state, const std::string& reason) {
    conductor_->scheduler().cancel(state, reason);
    is_cancelled_ = true;
  }

  // Tells the scheduler and the watcher what has become known of a runner.
  void welcome(RunnerId runner) {
    Member& member = roster_[runner];
    if (needs_sharing_) briefing_.require_sharing(runner);
    if (needs_one_release_) briefing_.require_release(runner);
    const auto capacity = capacity_of(member);
    if (!conductor_ || !capacity || member.loss || !member.ready) return;
    member.has_joined = true;
    watcher_.event({roster_.now(), model::RunnerJoined{member.name, member.ansible.version,
                                                       capacity->cores, capacity->forks}});
    conductor_->scheduler().join(runner, *capacity);
    conductor_->scheduler().ready(runner);
  }

  void hear(RunnerId runner, protocol::Line line) {
    using Kind = protocol::Request::Kind;
    if (line.attempt) {
      if (conductor_) conductor_->hear(runner, *line.attempt, std::move(line.message));
    } else if (const auto* request = std::get_if<protocol::Request>(&line.message)) {
      if (request->kind != Kind::pull && request->kind != Kind::abort) {
        questions_.request(runner, *request);
      } else if (conductor_) {
        conductor_->request(runner, *request);
      }
    } else if (auto* snapshot = std::get_if<protocol::Snapshot>(&line.message)) {
      questions_.snapshot(runner, std::move(snapshot->parcel));
    } else if (const auto* seen = std::get_if<protocol::ProjectSeen>(&line.message)) {
      if (watcher_.seen) watcher_.seen(roster_[runner].name, seen->listing, seen->edited);
    } else if (auto* project = std::get_if<model::ProjectListed>(&line.message)) {
      roster_[runner].project = std::move(*project);
    } else if (auto* probed = std::get_if<protocol::HostsProbed>(&line.message)) {
      prober_.hear(runner, std::move(*probed));
    } else if (!roster_[runner].ready) {
      briefing_.hear(runner, std::move(line.message));
      welcome(runner);
    }
  }

  void lose(RunnerId runner, const Loss& loss, base::Millis safe_at) {
    briefing_.lose(runner, loss);
    questions_.lose(runner);
    prober_.lose(runner);
    if (conductor_) conductor_->lose(runner, loss.reason, safe_at);
  }

  void obey(int signal) {
    if (!conductor_) throw Interrupted{signal};
    schedule::Scheduler& scheduler = conductor_->scheduler();
    if (signal == SIGINT && signal_ == 0 && !questions_.is_asking()) {
      scheduler.stop(schedule::Stop::interrupt, "interrupted; another Ctrl-C cancels what runs");
      conductor_->advance(true);
      watcher_.interrupted();
    } else {
      cancel(model::HostState::not_run, "the run was cancelled");
    }
    signal_ = signal;
    conductor_->advance(true);
  }

  void tick() {
    const base::Millis now = roster_.now();
    next_tick_ = now + tick_interval;
    roster_.check();
    questions_.poll();
    briefing_.drop_stragglers();
    if (const base::Millis limit = setup_.engine.run_timeout; limit > 0s && now > limit) {
      const auto reason = fmt::format("--run-timeout of {} is over", base::format_duration(limit));
      if (!conductor_) throw base::Error("{}, and no host has been started", reason);
      cancel(model::HostState::timed_out, reason);
    }
    if (conductor_) {
      if (const auto reason = watcher_.why_closed()) {
        conductor_->scheduler().stop(schedule::Stop::close, *reason);
      }
      tell_project(now - conducting_since_ > patience_with_first_runner);
      if (has_waves_left_ && !is_cancelled_ && is_resting()) {
        has_waves_left_ = !watcher_.between_waves(conductor_->scheduler(), now);
      }
      conductor_->advance(true);
    }
    watcher_.tick(now);
  }

  void drive(const std::function<bool()>& is_done) {
    pump_.catch_signals();
    // After a pause the waiting beats are echoed first, or new batches would find no lease.
    const base::Millis began = roster_.now();
    const auto settled_at = began - last_turn_ > longest_turn ? began + 2 * tick_interval : began;
    while (true) {
      const base::Millis now = roster_.now();
      if (const auto pause = now - std::exchange(last_turn_, now); pause > longest_turn) {
        roster_.excuse(pause);
      }
      roster_.sweep();
      for (const int signal : pump_.take_signals()) obey(signal);
      if (now >= next_tick_) tick();
      if (conductor_) conductor_->advance(false);
      prober_.advance(conductor_ && conductor_->scheduler().finished());
      if (now >= settled_at && is_done()) return;
      pump_.turn(std::max(next_tick_ - now, 1ms));
    }
  }

  void prepare(const std::function<bool()>& is_done) {
    drive([&] { return !roster_.any_alive() || is_done(); });
    pump_.release_signals();
    if (!roster_.any_alive()) throw briefing_.failure();
  }

  const Setup setup_;
  const Watcher watcher_;
  Pump pump_;
  Roster roster_;
  Briefing briefing_;
  Questions questions_;
  HostProber prober_;
  std::optional<HostEndings> endings_;
  std::optional<Conductor> conductor_;
  schedule::Options options_;
  base::Millis last_turn_, next_tick_{0}, conducting_since_{0};
  std::optional<model::ProjectListed> project_;
  bool needs_sharing_ = false, needs_one_release_ = false, has_told_project_ = false,
       has_waves_left_ = false;
  bool is_cancelled_ = false;
  int signal_ = 0;
};

Fleet::Fleet(Setup setup, Watcher watcher)
    : loop_(std::make_unique<Loop>(std::move(setup), std::move(watcher))) {}

Fleet::~Fleet() {
  loop_->part();
}

const model::Inventory& Fleet::inventory() {
  return loop_->inventory();
}

const model::ProjectListed& Fleet::project() {
  return loop_->project();
}

model::HostProbes Fleet::probe_hosts(const std::vector<std::string>& hosts,
                                     const schedule::Options& options) {
  return loop_->probe_hosts(hosts, options);
}

void Fleet::pause(base::Millis span) {
  loop_->pause(span);
}

const model::Survey& Fleet::survey(const std::vector<std::string>& targets) {
  return loop_->survey(targets);
}

std::vector<schedule::Runner> Fleet::runners(const schedule::Options& options,
                                             base::Millis patience) {
  return loop_->runners(options, patience);
}

void Fleet::run(model::RunStarted start, schedule::Job job) {
  loop_->run(std::move(start), std::move(job));
}

}  // namespace clushible::engine
