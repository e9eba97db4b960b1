#include "clushible/engine/engine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "dispatcher.hpp"
#include "event_loop.hpp"
#include "host_completion.hpp"
#include "preflight.hpp"
#include "request_broker.hpp"

namespace clushible::engine {
namespace {

using namespace std::chrono_literals;

constexpr base::Millis tick_interval = 100ms;
constexpr base::Millis longest_turn = 1s;  // a longer one means that the controller was suspended
constexpr base::Millis first_runner_timeout = 10s;
constexpr base::Millis callbacks_grace = 3s;

}  // namespace

class Engine::Loop {
 public:
  Loop(Setup setup, Client& client)
      : setup_(std::move(setup)),
        client_(client),
        pool_(event_loop_.loop(), setup_,
              {[this](RunnerId runner, protocol::Line&& line) { handle(runner, std::move(line)); },
               [this](RunnerId runner, const Loss& loss, base::Millis safe_at) {
                 lose(runner, loss, safe_at);
               },
               [this](std::string_view text) { client_.inform(text); }}),
        preflight_(pool_, setup_, client_),
        requests_(pool_, setup_.runner, client_),
        prober_(pool_),
        callbacks_(event_loop_.loop(), setup_, pool_, client_),
        last_turn_(pool_.now()) {}

  const messages::Inventory& inventory() {
    prepare([&] { return preflight_.inventory().has_value(); });
    return preflight_.inventory().value();
  }

  const events::ProjectListed& project() {
    const base::Millis began = pool_.now();
    prepare([&] {
      const base::Millis waited = pool_.now() - began;
      return choose_project(!pool_.home() && waited > first_runner_timeout) ||
             waited > first_runner_timeout + setup_.engine.runner_timeout;
    });
    if (!project_) {
      throw base::Error(
          "the project's files were not listed in time; look for a hung mount, or raise "
          "--runner-timeout");
    }
    if (project_->version.empty()) {
      throw base::Error(
          "the playbook's folders hold too many files to tell whether they have changed; move bulk "
          "data out of them");
    }
    return *project_;
  }

  messages::HostProbes probe_hosts(const std::vector<std::string>& hosts,
                                   const schedule::Options& options) {
    messages::HostProbes found;
    prober_.probe_all(hosts, options, [&](const std::string& host, messages::HostProbe probe) {
      found[host] = std::move(probe);
    });
    prepare([&] { return !prober_.is_busy(); });
    return found;
  }

  void pause(base::Millis span) {
    const base::Millis end = pool_.now() + span;
    prepare([&] { return pool_.now() >= end; });
  }

  const messages::Survey& survey(const std::vector<std::string>& targets) {
    pool_.announce_targets(targets);
    prepare([&] { return preflight_.survey().has_value(); });
    return preflight_.survey().value();
  }

  std::string follow_home() {
    const PooledRunner* found = pool_.configured_home();
    if (found == nullptr) return "it is not among the runners of this run";
    if (!found->ready) return found->last_loss;
    preflight_.follow(found->ansible);
    return {};
  }

  std::vector<schedule::Runner> runners(const schedule::Options& options, base::Millis wait) {
    prepare([&] {
      return std::ranges::none_of(pool_.members(), [&](const PooledRunner& member) {
        return member.session && !member.probe && pool_.now() - member.opened < wait;
      });
    });
    options_ = options;
    std::vector<schedule::Runner> runners;
    for (const PooledRunner& member : pool_.members()) {
      runners.push_back({member.name, capacity_of(member)});
    }
    return runners;
  }

  Ending run(events::RunStarted start, schedule::Job job) {
    const auto survey = preflight_.survey().value_or(messages::Survey{});
    start.tasks = survey.tasks;
    needs_sharing_ = is_shared(job.decision.split);
    start_callbacks(job);
    needs_one_release_ = job.stream != messages::Stream::none || job.decision.meets ||
                         !job.decision.needs_home.empty() || requests_.shares_inventory();
    job.surveyor = preflight_.surveyor();
    job.view = survey.view;
    job.rejoin = setup_.engine.runner_timeout;
    has_waves_left_ = job.holds_hosts;
    auto all_runners = runners(job.options, wait_for_runners(job));
    HostCompletion& completion =
        completion_.emplace(pool_, prober_, client_, job.targets, setup_.engine.records_boots);
    Dispatcher& dispatcher =
        dispatcher_.emplace(pool_, client_, completion, callbacks_, std::move(start),
                            std::move(job), std::move(all_runners));
    for (RunnerId runner = 0; runner < pool_.members().size(); ++runner) admit(runner);
    dispatching_since_ = pool_.now();
    if (has_waves_left_) dispatcher.begin();
    tick();
    drive([&] {
      return dispatcher.refusal() ||
             (is_cancelled_ ? dispatcher.scheduler().finished() : is_idle() && !has_waves_left_);
    });
    if (const auto& refusal = dispatcher.refusal()) {
      throw Refused(base::Error("Ansible stopped before any task: {}", refusal->reason),
                    "ERROR! " + refusal->reason, refusal->status);
    }
    dispatcher.begin();
    emit_project(true);
    finish_callbacks();
    const bool callbacks_failed = callbacks_.is_open() || !callbacks_.fault().empty();
    preflight_.report_absent_runners();
    shut_down();
    for (const int late : event_loop_.take_signals()) signal_ = late;
    return {signal_, dispatcher.status(), callbacks_failed};
  }

  void shut_down() {
    requests_.withdraw_prompts();
    pool_.shut_down(event_loop_);
    callbacks_.shut_down(event_loop_);
  }

 private:
  // A callback that ends its process at the playbook's start, as a site's guard may, ends the run.
  void start_callbacks(schedule::Job& job) {
    const messages::Survey survey = preflight_.survey().value_or(messages::Survey{});
    if (!survey.has_callbacks) return;
    const bool comes_back = job.plan.has_passes || job.holds_hosts ||
                            job.decision.split == schedule::Split::independent;
    job.stream = comes_back ? messages::Stream::held : messages::Stream::live;
    callbacks_.open(messages::release_of(survey.ansible.version), requests_);
    prepare([&] { return !callbacks_.is_opening(); });
    callbacks_.start(job.options.localhost);
    prepare([&] { return !callbacks_.is_starting(); });
    if (const std::string fault = callbacks_.fault(); !fault.empty()) {
      throw base::Error("the site's callbacks have stopped the run before any task: {}", fault);
    }
  }

  // However long they take, unless the run is cancelled.
  void finish_callbacks() {
    callbacks_.end();
    std::optional<base::Millis> deadline;
    drive([&] {
      if (is_cancelled_ && !deadline) deadline = pool_.now() + callbacks_grace;
      return !callbacks_.is_open() || (deadline && pool_.now() > *deadline);
    });
  }

  bool is_idle() { return dispatcher_->scheduler().finished() && !prober_.is_busy(); }

  std::optional<schedule::Capacity> capacity_of(const PooledRunner& member) const {
    if (!member.session || !member.probe || !preflight_.survey()) return {};
    return schedule::capacity_of(member.name, *member.probe, options_, preflight_.survey()->forks);
  }

  // Runners can differ in files outside the project. To keep the project's version stable between
  // runs, the home runner's listing is used, or else the first live runner's; with `takes_any`,
  // whichever has arrived.
  bool choose_project(bool takes_any) {
    if (const PooledRunner* home = pool_.home(); home != nullptr && !project_) {
      if (home->parsed) project_ = home->project;
      if (!takes_any) return project_.has_value();
    }
    for (const PooledRunner& member : pool_.members()) {
      if (project_) break;
      if (member.parsed) project_ = member.project;
      if (member.session && !takes_any) break;
    }
    return project_.has_value();
  }

  void emit_project(bool takes_any) {
    if (has_emitted_project_ || !choose_project(takes_any)) return;
    has_emitted_project_ = true;
    client_.event({pool_.now(), *project_});
  }

  void cancel(events::HostState state, const std::string& reason) {
    dispatcher_->scheduler().cancel(state, reason);
    is_cancelled_ = true;
  }

  void give_up(events::HostState state, const std::string& reason) {
    if (!dispatcher_) throw base::Error("{}, and no host has been started", reason);
    cancel(state, reason);
  }

  // Checks a runner against the run's needs and, once it is ready, hands it to the scheduler.
  void admit(RunnerId runner) {
    PooledRunner& member = pool_[runner];
    if (needs_sharing_) {
      preflight_.require_sharing(runner);
      preflight_.require_hashing(runner);
    }
    if (needs_one_release_) preflight_.require_release(runner);
    preflight_.require_same_files(runner);
    const auto capacity = capacity_of(member);
    if (!dispatcher_ || !capacity || member.loss || !member.ready) return;
    member.has_joined = true;
    client_.event({pool_.now(), events::RunnerJoined{member.name, member.ansible.version,
                                                     capacity->cores, capacity->forks}});
    dispatcher_->scheduler().join(runner, *capacity);
    dispatcher_->scheduler().ready(runner);
  }

  void handle(RunnerId runner, protocol::Line&& line) {
    using Kind = protocol::Request::Kind;
    if (callbacks_.handle(pool_, runner, line.message)) return;
    if (line.attempt) {
      if (dispatcher_) dispatcher_->handle(runner, *line.attempt, std::move(line.message));
    } else if (const auto* request = std::get_if<protocol::Request>(&line.message)) {
      if (request->kind != Kind::pull && request->kind != Kind::abort &&
          request->kind != Kind::admit) {
        requests_.request(runner, *request);
      } else if (dispatcher_) {
        dispatcher_->request(runner, *request);
      }
    } else if (auto* snapshot = std::get_if<protocol::Snapshot>(&line.message)) {
      requests_.snapshot(runner, std::move(snapshot->parcel));
    } else if (const auto* edited = std::get_if<protocol::FilesEdited>(&line.message)) {
      client_.files_edited(edited->paths);
    } else if (auto* project = std::get_if<events::ProjectListed>(&line.message)) {
      pool_[runner].project = std::move(*project);
    } else if (const auto* read = std::get_if<events::FilesRead>(&line.message)) {
      client_.files_read(read->files);
    } else if (auto* probed = std::get_if<protocol::HostsProbed>(&line.message)) {
      prober_.handle(runner, std::move(*probed));
    } else if (!pool_[runner].ready) {
      preflight_.handle(runner, std::move(line.message));
      admit(runner);
    }
  }

  void lose(RunnerId runner, const Loss& loss, base::Millis safe_at) {
    preflight_.lose(runner, loss);
    requests_.lose(runner);
    prober_.lose(runner);
    callbacks_.lose(pool_, runner, loss.reason);
    if (dispatcher_) dispatcher_->lose(runner, loss.reason, safe_at);
  }

  void handle_signal(int signal) {
    if (!dispatcher_) throw Interrupted{signal};
    schedule::Scheduler& scheduler = dispatcher_->scheduler();
    if (signal == SIGINT && signal_ == 0 && !requests_.is_asking()) {
      scheduler.stop(schedule::Stop::interrupt, "interrupted; another Ctrl-C cancels what runs");
      dispatcher_->advance(true);
      client_.interrupted();
    } else {
      cancel(events::HostState::not_run, "the run was cancelled");
    }
    signal_ = signal;
    dispatcher_->advance(true);
  }

  void tick() {
    const base::Millis now = pool_.now();
    next_tick_ = now + tick_interval;
    pool_.check_timeouts();
    requests_.poll();
    callbacks_.tick();
    preflight_.tick();
    if (const base::Millis limit = setup_.engine.run_timeout; limit > 0s && now > limit) {
      give_up(events::HostState::timed_out,
              fmt::format("--run-timeout of {} is over", base::format_duration(limit)));
    }
    if (!preflight_.refusal().empty()) give_up(events::HostState::not_run, preflight_.refusal());
    if (dispatcher_) {
      if (const auto reason = client_.why_closed()) {
        dispatcher_->scheduler().stop(schedule::Stop::close, *reason);
      }
      emit_project(now - dispatching_since_ > first_runner_timeout);
      if (has_waves_left_ && !is_cancelled_ && is_idle()) {
        has_waves_left_ = !client_.between_waves(dispatcher_->scheduler(), now);
      }
      dispatcher_->advance(true);
    }
    client_.tick(now);
  }

  void drive(const std::function<bool()>& is_done) {
    event_loop_.catch_signals();
    // After a pause, queued heartbeats are echoed before returning, or new batches would start with
    // an expired lease.
    const base::Millis began = pool_.now();
    const auto settled_at = began - last_turn_ > longest_turn ? began + 2 * tick_interval : began;
    while (true) {
      const base::Millis now = pool_.now();
      if (const auto pause = now - std::exchange(last_turn_, now); pause > longest_turn) {
        pool_.extend_deadlines(pause);
        callbacks_.extend_deadlines(pause);
      }
      pool_.remove_dropped();
      for (const int signal : event_loop_.take_signals()) handle_signal(signal);
      if (now >= next_tick_) tick();
      if (dispatcher_) dispatcher_->advance(false);
      prober_.advance(dispatcher_ && dispatcher_->scheduler().finished());
      if (now >= settled_at && is_done()) return;
      event_loop_.run_once(std::max(next_tick_ - now, 1ms));
    }
  }

  void prepare(const std::function<bool()>& is_done) {
    drive([&] { return !pool_.any_alive() || is_done(); });
    event_loop_.release_signals();
    if (!pool_.any_alive()) preflight_.throw_failure();
  }

  const Setup setup_;
  Client& client_;
  EventLoop event_loop_;
  RunnerPool pool_;
  Preflight preflight_;
  RequestBroker requests_;
  HostProber prober_;
  CallbackStream callbacks_;
  std::optional<HostCompletion> completion_;
  std::optional<Dispatcher> dispatcher_;
  schedule::Options options_;
  base::Millis last_turn_, next_tick_{0}, dispatching_since_{0};
  std::optional<events::ProjectListed> project_;
  bool needs_sharing_ = false, needs_one_release_ = false, has_emitted_project_ = false,
       has_waves_left_ = false;
  bool is_cancelled_ = false;
  int signal_ = 0;
};

Engine::Engine(Setup setup, Client& client)
    : loop_(std::make_unique<Loop>(std::move(setup), client)) {}

Engine::~Engine() {
  loop_->shut_down();
}

const messages::Inventory& Engine::inventory() {
  return loop_->inventory();
}

const events::ProjectListed& Engine::project() {
  return loop_->project();
}

messages::HostProbes Engine::probe_hosts(const std::vector<std::string>& hosts,
                                         const schedule::Options& options) {
  return loop_->probe_hosts(hosts, options);
}

void Engine::pause(base::Millis span) {
  loop_->pause(span);
}

const messages::Survey& Engine::survey(const std::vector<std::string>& targets) {
  return loop_->survey(targets);
}

std::string Engine::follow_home() {
  return loop_->follow_home();
}

std::vector<schedule::Runner> Engine::runners(const schedule::Options& options, base::Millis wait) {
  return loop_->runners(options, wait);
}

Ending Engine::run(events::RunStarted start, schedule::Job job) {
  return loop_->run(std::move(start), std::move(job));
}

}  // namespace clushible::engine
