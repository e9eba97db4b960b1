// The parts that watch a run, joined to the engine. They only observe: until the run has ended,
// they neither throw nor wait for a slow reader.
#pragma once

#include "clushible/engine/client.hpp"
#include "clushible/rollout/ansible_output.hpp"
#include "clushible/rollout/meter.hpp"

namespace clushible::rollout {

struct Observer : engine::Client {
  // Throws `base::Error` if a report could not be written.
  explicit Observer(const config::Settings& settings);

  void event(const events::Event& event) override { timeline.event(event); }
  void tick(base::Millis now) override;
  void inform(std::string_view text) override { log.say(config::LogLevel::info, text); }
  void asking(bool is_asking) override { is_asking ? meter.suspend() : meter.resume(); }
  void interrupted() override { meter.show_running(); }
  void printed(events::AttemptId attempt, std::string_view runner,
               std::string_view lines) override {
    ansible.add(attempt, runner, lines);
  }
  bool output(const messages::CallbackOutput& what) override { return ansible.add(what); }

  progress::Display display;
  Log log;
  Timeline timeline;
  Meter meter;
  AnsibleOutput ansible;
};

}  // namespace clushible::rollout
