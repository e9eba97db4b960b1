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
  events::AttemptId attempt = 0;  // while assigned or granted
  events::HostState state = events::HostState::not_run;
  std::optional<events::HostState> seen;  // its state from a fatal result, in case its batch dies
  bool has_ended = false;                 // in any pass
  bool has_changed = false, has_failed = false;  // in any try
  bool is_bystander = false;  // in the current pass, which then leaves no trace on it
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
  Ledger(Job given, std::vector<Runner> all_runners);

  template <typename What>
  void emit(What what) {
    actions.emplace_back(events::Event{now, std::move(what)});
  }

  void end(HostId host, events::HostState state, const std::string& reason,
           const events::Counters* counters = nullptr);
  void end(const messages::Done& done);
  std::vector<HostId> without_bystanders(std::vector<HostId> some) const;
  // For hosts that will not start. One that an earlier pass has ended keeps that state.
  void give_up(HostId host, const std::string& reason);

  // Ignored if an equal or stronger stop is already in force.
  void raise_stop(Stop how, const std::string& reason);

  void admit(RunnerId runner, const Capacity& capacity);
  bool prefers(HostId host, RunnerId runner) const { return places.prefers(host, runner, runners); }
  bool is_at(HostId host, Stage stage, events::AttemptId attempt) const {
    return hosts[host].stage == stage && hosts[host].attempt == attempt;
  }
  bool has_runner_for(HostId host) const;
  // The forks that a further process on the runner may have.
  std::uint32_t room_on(RunnerId runner) const;

  const Job job;
  std::vector<Runner> runners;
  const PlacementIndex places;
  std::vector<Load> loads;
  std::vector<HostEntry> hosts;
  std::vector<Action> actions;
  base::Millis now{0};
  base::Millis leases_end{0};  // until then, a lost runner may be working on a host
  events::AttemptId attempts = 0;
  std::uint32_t forks = 0;  // in use, fleet-wide
  std::optional<Stop> stop;
  std::string stop_reason;
  bool broke_off = false;  // the playbook ended early for hosts that had not failed
};

}  // namespace clushible::schedule
