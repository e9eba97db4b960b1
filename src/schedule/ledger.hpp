// What the scheduler knows of every host and runner, and the actions that it has not handed out.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clushible/schedule/scheduler.hpp"

namespace clushible::schedule {

enum class Stage : std::uint8_t { waiting, assigned, granted, ended };

struct HostEntry {
  Stage stage = Stage::waiting;
  model::AttemptId attempt = 0;  // while assigned or granted
  model::HostState state = model::HostState::not_run;
  std::optional<model::HostState> seen;  // a result that decides its state, should its batch die
  bool has_ended = false;                // in any wave
  bool has_changed = false, has_failed = false;  // in any try
  std::uint32_t tries = 0;
  base::Millis free_at{0};  // until then, a lost attempt may still be running it
};

struct Load {
  std::uint32_t processes = 0, forks = 0;
  std::uint32_t faults = 0;  // in a row
  bool ready = false;
  base::Millis lost_at{0};
};

class Ledger {
 public:
  Ledger(Job given, std::vector<Runner> fleet);

  template <typename What>
  void emit(What what) {
    actions.emplace_back(model::Event{now, std::move(what)});
  }

  void end(HostId host, model::HostState state, const std::string& reason,
           const model::Counters* counters = nullptr);
  void end(const model::Done& done);
  // For hosts that will not start. One that an earlier wave has ended keeps that state.
  void give_up(HostId host, const std::string& reason);

  // A stop only ever grows stronger.
  void raise_stop(Stop how, const std::string& reason);

  void admit(RunnerId runner, const Capacity& capacity);
  bool prefers(HostId host, RunnerId runner) const { return places.prefers(host, runner, runners); }
  bool is_at(HostId host, Stage stage, model::AttemptId attempt) const {
    return hosts[host].stage == stage && hosts[host].attempt == attempt;
  }
  bool has_runner_for(HostId host) const;
  // The forks that a further process on the runner may have.
  std::uint32_t room_on(RunnerId runner) const;

  const Job job;
  std::vector<Runner> runners;
  const Places places;
  std::vector<Load> loads;
  std::vector<HostEntry> hosts;
  std::vector<Action> actions;
  base::Millis now{0};
  base::Millis leases_end{0};  // until then, a lost runner may be working on a host
  model::AttemptId attempts = 0;
  std::uint32_t forks = 0;  // in use, fleet-wide
  std::optional<Stop> stop;
  std::string stop_reason;
  bool broke_off = false;  // the playbook ended early for hosts that had not failed

 private:
  void choose_view();

  std::optional<std::string> view_;
};

}  // namespace clushible::schedule
