// A run's events in their order: the state that they give, and the journal that keeps them.
#pragma once

#include <functional>
#include <vector>

#include "clushible/rollout/log.hpp"
#include "clushible/rollout/recorder.hpp"

namespace clushible::rollout {

class Timeline {
 public:
  Timeline(const config::Settings& settings, Log& log);

  // Events that come before RunStarted are logged at once, and recorded after it. Without a
  // RunStarted there is no journal and no report.
  void event(const events::Event& event);
  // Gets each event that the state has taken.
  void listen(std::function<void(const events::Event&)> listener) {
    listener_ = std::move(listener);
  }

  const state::RunState& state() const { return state_; }
  Recorder& recorder() { return recorder_; }
  const Recorder& recorder() const { return recorder_; }
  Log& log() { return log_; }

 private:
  bool has_said(const events::Notice& notice) const;
  void record(const events::Event& event);

  Log& log_;
  Recorder recorder_;
  state::RunState state_;
  std::function<void(const events::Event&)> listener_;
  std::vector<events::Event> early_;
};

}  // namespace clushible::rollout
