#include "clushible/engine/doctor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "event_loop.hpp"
#include "request_broker.hpp"

namespace clushible::engine {
namespace {

constexpr base::Millis doctor_poll_interval{100};
constexpr base::Millis ping_timeout{30'000};  // unless --task-timeout is set

class Informer : public Client {
 public:
  explicit Informer(std::function<void(std::string_view)> tell) : tell_(std::move(tell)) {}
  void inform(std::string_view text) override { tell_(text); }

 private:
  std::function<void(std::string_view)> tell_;
};

class Doctor {
 public:
  Doctor(Setup setup, std::function<void(std::string_view)> inform)
      : setup_(std::move(setup)),
        client_(std::move(inform)),
        pool_(event_loop_.loop(), setup_,
              {[this](RunnerId runner, protocol::Line&& line) { handle(runner, std::move(line)); },
               [this](RunnerId runner, const Loss& loss, base::Millis) { lose(runner, loss); },
               [this](std::string_view text) { client_.inform(text); }}),
        requests_(pool_, setup_.runner, client_) {
    for (const PooledRunner& member : pool_.members()) found_.runners.push_back({member.name});
  }
  Doctor(const Doctor&) = delete;
  Doctor& operator=(const Doctor&) = delete;

  ~Doctor() {
    requests_.withdraw_prompts();
    pool_.shut_down(event_loop_);
  }

  // Returns a copy, since messages still arrive while the runners shut down.
  DoctorResults run(const ChooseSamples& choose) {
    await_parsing();
    if (!setup_.runner.playbook.empty()) retry_without_playbook();
    read_inventory();
    if (!inventory_) return found_;

    event_loop_.release_signals();  // group commands may take long
    const base::Millis paused = pool_.now();
    const auto samples = choose(*inventory_);
    pool_.extend_deadlines(pool_.now() - paused);
    for (RunnerId runner = 0; runner < samples.size(); ++runner) {
      pool_.send(runner, protocol::encode_doctor(samples[runner]));
    }
    // A sample can span several plays, which are pinged one after the other.
    await("it has not finished its checks", 3 * setup_.runner.task_timeout,
          [&](RunnerId runner) { return found_.runners[runner].checks.has_value(); });
    return found_;
  }

 private:
  void await_parsing() {
    await("its Ansible has not read the project", setup_.engine.runner_timeout,
          [&](RunnerId runner) { return pool_[runner].parsed; });
  }

  // Restarts the runners that could not load the playbook without it, so that its error does not
  // hide those of the inventory, the vault and the targets.
  void retry_without_playbook() {
    const auto refused = std::exchange(refused_, {});
    setup_.runner.playbook.clear();
    for (const RunnerId runner : refused) {
      found_.runners[runner].playbook_error = std::exchange(found_.runners[runner].obstacle, {});
      pool_[runner].retry_at = pool_.now();
    }
    pool_.check_timeouts();
    await_parsing();
    for (const RunnerId runner : refused) {
      CheckedRunner& checked = found_.runners[runner];
      if (checked.playbook_error == checked.obstacle) checked.playbook_error.clear();
    }
  }

  void read_inventory() {
    for (RunnerId describer = 0; describer < found_.runners.size() && !inventory_; ++describer) {
      pool_.send(describer, protocol::encode_describe(setup_.runner.limit));
      await("its Ansible has not listed the inventory", {},
            [&](RunnerId runner) { return runner != describer || inventory_; });
    }
  }

  // Runs the loop until each runner is done or lost. Each gets --runner-timeout plus `extra`, not
  // counting time spent at a prompt.
  void await(std::string_view otherwise, base::Millis extra,
             const std::function<bool(RunnerId)>& is_done) {
    const base::Millis limit = setup_.engine.runner_timeout + extra;
    event_loop_.catch_signals();
    for (base::Millis began = pool_.now();; event_loop_.run_once(doctor_poll_interval)) {
      for (const int signal : event_loop_.take_signals()) throw Interrupted{signal};
      pool_.check_timeouts();
      note_logins();
      pool_.remove_dropped();
      requests_.poll();
      if (requests_.is_asking()) began = pool_.now();
      bool is_waiting = false;
      for (RunnerId runner = 0; runner < found_.runners.size(); ++runner) {
        const PooledRunner& member = pool_[runner];
        if (!member.session || is_done(runner)) continue;
        is_waiting = true;
        // The pool itself times out a runner that has not sent its probe.
        if (member.probe && pool_.now() > began + limit) {
          pool_.drop(runner, {fmt::format("{} after {}; look for a hung mount there, or raise "
                                          "--runner-timeout",
                                          otherwise, base::format_duration(limit))});
        }
      }
      if (!is_waiting) return;
    }
  }

  void note_logins() {
    for (RunnerId runner = 0; runner < found_.runners.size(); ++runner) {
      const auto& session = pool_[runner].session;
      if (session && session->greeted()) found_.runners[runner].logged_in = true;
    }
  }

  void handle(RunnerId runner, protocol::Line&& line) {
    CheckedRunner& checked = found_.runners[runner];
    protocol::Message& message = line.message;
    if (const auto* probe = std::get_if<messages::Probe>(&message)) {
      pool_[runner].probe = checked.probe = *probe;
    } else if (const auto* ansible = std::get_if<messages::Ansible>(&message)) {
      checked.ansible = *ansible;
    } else if (const auto* request = std::get_if<protocol::Request>(&message)) {
      requests_.request(runner, *request);
    } else if (auto* snapshot = std::get_if<protocol::Snapshot>(&message)) {
      requests_.snapshot(runner, std::move(snapshot->parcel));
    } else if (auto* parsed = std::get_if<protocol::Parsed>(&message)) {
      pool_[runner].parsed = true;
      if (found_.warnings.empty()) found_.warnings = std::move(parsed->warnings);
    } else if (auto* inventory = std::get_if<messages::Inventory>(&message)) {
      inventory_ = std::move(*inventory);
    } else if (auto* checks = std::get_if<messages::DoctorChecks>(&message)) {
      checked.checks = std::move(*checks);
    }
  }

  void lose(RunnerId runner, const Loss& loss) {
    requests_.lose(runner);
    CheckedRunner& checked = found_.runners[runner];
    if (!checked.checks) checked.obstacle = loss.reason;
    if (!pool_[runner].refusal.text.empty()) refused_.push_back(runner);
  }

  Setup setup_;
  Informer client_;
  EventLoop event_loop_;
  RunnerPool pool_;
  RequestBroker requests_;
  DoctorResults found_;
  std::vector<RunnerId> refused_;
  std::optional<messages::Inventory> inventory_;
};

}  // namespace

DoctorResults run_doctor_checks(Setup setup, std::function<void(std::string_view)> inform,
                                const ChooseSamples& choose) {
  if (setup.runner.task_timeout == base::Millis{0}) setup.runner.task_timeout = ping_timeout;
  return Doctor(std::move(setup), std::move(inform)).run(choose);
}

}  // namespace clushible::engine
