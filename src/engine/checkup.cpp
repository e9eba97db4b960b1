#include "clushible/engine/checkup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pump.hpp"
#include "questions.hpp"

namespace clushible::engine {
namespace {

constexpr base::Millis checkup_turn{100};
constexpr base::Millis ping_timeout{30'000};  // unless --task-timeout is set

class Examiner {
 public:
  Examiner(Setup setup, std::function<void(std::string_view)> inform)
      : setup_(std::move(setup)),
        watcher_{.inform = std::move(inform), .asking = [](bool) {}},
        roster_(pump_.loop(), setup_,
                {[this](RunnerId runner, protocol::Line line) { hear(runner, std::move(line)); },
                 [this](RunnerId runner, const Loss& loss, base::Millis) { lose(runner, loss); },
                 watcher_.inform}),
        questions_(roster_, setup_.runner, watcher_) {
    for (const Member& member : roster_.members()) found_.runners.push_back({member.name});
  }
  Examiner(const Examiner&) = delete;
  Examiner& operator=(const Examiner&) = delete;

  ~Examiner() {
    questions_.withdraw_prompts();
    roster_.part(pump_);
  }

  // Returns a copy, since runners are still heard while they leave.
  Checkup run(const ChooseSamples& choose) {
    await_parsing();
    if (!setup_.runner.playbook.empty()) retry_without_playbook();
    read_inventory();
    if (!inventory_) return found_;

    pump_.release_signals();  // group commands may take long
    const base::Millis paused = roster_.now();
    const auto samples = choose(*inventory_);
    roster_.excuse(roster_.now() - paused);
    for (RunnerId runner = 0; runner < samples.size(); ++runner) {
      roster_.send(runner, protocol::encode_examine(samples[runner]));
    }
    // A sample can span several plays, which are pinged one after the other.
    await("it has not finished its checks", 3 * setup_.runner.task_timeout,
          [&](RunnerId runner) { return found_.runners[runner].examination.has_value(); });
    return found_;
  }

 private:
  void await_parsing() {
    await("its Ansible has not read the project", setup_.engine.runner_timeout,
          [&](RunnerId runner) { return roster_[runner].parsed; });
  }

  // So that a fault in the playbook does not hide those of the inventory, vault and targets.
  void retry_without_playbook() {
    const auto refused = std::exchange(refused_, {});
    setup_.runner.playbook.clear();
    for (const RunnerId runner : refused) {
      found_.runners[runner].playbook_error = std::exchange(found_.runners[runner].obstacle, {});
      roster_[runner].retry_at = roster_.now();
    }
    roster_.check();
    await_parsing();
    for (const RunnerId runner : refused) {
      Examined& examined = found_.runners[runner];
      if (examined.playbook_error == examined.obstacle) examined.playbook_error.clear();
    }
  }

  void read_inventory() {
    for (RunnerId describer = 0; describer < found_.runners.size() && !inventory_; ++describer) {
      roster_.send(describer, protocol::encode_describe(setup_.runner.limit));
      await("its Ansible has not listed the inventory", {},
            [&](RunnerId runner) { return runner != describer || inventory_; });
    }
  }

  // Until each runner is done or lost. They have --runner-timeout and `extra`, prompts aside.
  void await(std::string_view otherwise, base::Millis extra,
             const std::function<bool(RunnerId)>& is_done) {
    const base::Millis limit = setup_.engine.runner_timeout + extra;
    pump_.catch_signals();
    for (base::Millis began = roster_.now();; pump_.turn(checkup_turn)) {
      for (const int signal : pump_.take_signals()) throw Interrupted{signal};
      roster_.check();
      note_logins();
      roster_.sweep();
      questions_.poll();
      if (questions_.is_asking()) began = roster_.now();
      bool is_waiting = false;
      for (RunnerId runner = 0; runner < found_.runners.size(); ++runner) {
        const Member& member = roster_[runner];
        if (!member.session || is_done(runner)) continue;
        is_waiting = true;
        // One that has not answered at all has the roster's deadline.
        if (member.probe && roster_.now() > began + limit) {
          roster_.drop(runner, {fmt::format("{} after {}; look for a hung mount there, or raise "
                                            "--runner-timeout",
                                            otherwise, base::format_duration(limit))});
        }
      }
      if (!is_waiting) return;
    }
  }

  void note_logins() {
    for (RunnerId runner = 0; runner < found_.runners.size(); ++runner) {
      const auto& session = roster_[runner].session;
      if (session && session->greeted()) found_.runners[runner].logged_in = true;
    }
  }

  void hear(RunnerId runner, protocol::Line line) {
    Examined& examined = found_.runners[runner];
    protocol::Message& message = line.message;
    if (const auto* probe = std::get_if<model::Probe>(&message)) {
      roster_[runner].probe = examined.probe = *probe;
    } else if (const auto* ansible = std::get_if<model::Ansible>(&message)) {
      examined.ansible = *ansible;
    } else if (const auto* request = std::get_if<protocol::Request>(&message)) {
      questions_.request(runner, *request);
    } else if (auto* snapshot = std::get_if<protocol::Snapshot>(&message)) {
      questions_.snapshot(runner, std::move(snapshot->parcel));
    } else if (auto* parsed = std::get_if<protocol::Parsed>(&message)) {
      roster_[runner].parsed = true;
      if (found_.warnings.empty()) found_.warnings = std::move(parsed->warnings);
    } else if (auto* inventory = std::get_if<model::Inventory>(&message)) {
      inventory_ = std::move(*inventory);
    } else if (auto* examination = std::get_if<model::Examination>(&message)) {
      examined.examination = std::move(*examination);
    }
  }

  void lose(RunnerId runner, const Loss& loss) {
    questions_.lose(runner);
    Examined& examined = found_.runners[runner];
    if (!examined.examination) examined.obstacle = loss.reason;
    if (!roster_[runner].refusal.empty()) refused_.push_back(runner);
  }

  Setup setup_;
  const Watcher watcher_;
  Pump pump_;
  Roster roster_;
  Questions questions_;
  Checkup found_;
  std::vector<RunnerId> refused_;
  std::optional<model::Inventory> inventory_;
};

}  // namespace

Checkup check_up(Setup setup, std::function<void(std::string_view)> inform,
                 const ChooseSamples& choose) {
  if (setup.runner.task_timeout == base::Millis{0}) setup.runner.task_timeout = ping_timeout;
  return Examiner(std::move(setup), std::move(inform)).run(choose);
}

}  // namespace clushible::engine
