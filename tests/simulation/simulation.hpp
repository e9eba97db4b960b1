// Drives the real scheduler with make-believe runners and a manual clock. Their batches speak as
// the adapter's do, and their hosts advance as fast as processes and cores allow.
//
// It throws `std::logic_error` as soon as a host is in two attempts that may be alive, or a runner
// or the fleet is given more than it may carry.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "clushible/schedule/scheduler.hpp"

namespace clushible::simulation {

using base::Millis;
using events::AttemptId;
using events::HostId;
using schedule::RunnerId;

// In seconds, for the whole playbook on one host.
struct Costs {
  double start = 0;   // of a batch
  double main = 0;    // CPU in the batch's own process, which has one core at most
  double worker = 0;  // CPU in its workers
  double wait = 0;    // on the node
  std::uint32_t rounds = 1;
  bool runs_once = false;  // a task at the end of each round
};

class Simulation {
 public:
  Simulation(schedule::Job job, std::vector<schedule::Runner> runners, Costs costs);

  void step(Millis span);
  // Its batches work on until `lease` has passed, unheard.
  void lose(RunnerId runner, Millis lease);
  void rejoin(RunnerId runner);
  void crash(std::size_t nth_batch);
  void cancel();

  schedule::Scheduler& scheduler() { return scheduler_; }
  Millis now() const { return now_; }

  // What happens to a host at each try. Those that are not named succeed.
  std::map<HostId, std::deque<events::Outcome>> fates;
  std::vector<std::optional<events::HostState>> states;  // as the events leave them
  std::vector<std::uint32_t> starts, successes;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> onces;  // by pass and round

 private:
  enum class Phase : std::uint8_t { starting, working, before_once, in_once, after_once, meeting };
  struct Batch {
    RunnerId runner = 0;
    messages::Start start;
    Millis ready_at{0};
    Phase phase = Phase::starting;
    std::uint32_t round = 0;
    bool is_claiming = false, got_last = false, halted = false;
    std::map<HostId, events::Outcome> own;  // until they are done
    std::deque<HostId> queue;
    std::map<HostId, double> left;  // of the round, for hosts in flight
  };

  void handle_signal(const schedule::Send& send);
  void take(Batch& batch, const messages::Grant& grant);
  void release(AttemptId id, Batch& batch, const messages::Release& release);
  void begin_round(AttemptId id, Batch& batch);
  void work(AttemptId id, Batch& batch, double seconds);
  void arrive(AttemptId id, Batch& batch, Phase phase);
  void report_done(AttemptId id, Batch& batch, HostId host, bool is_whole);
  void finish(AttemptId id, Batch& batch);
  void remove(AttemptId id, Millis gone_at);
  double appetite(const Batch& batch) const;
  void check_capacity() const;

  const schedule::Job job_;
  const std::vector<schedule::Runner> runners_;
  const Costs costs_;
  schedule::Scheduler scheduler_;
  Millis now_{0};
  std::map<AttemptId, Batch> batches_;
  std::vector<Millis> busy_until_;  // by host
  std::vector<bool> is_lost_;       // by runner
};

}  // namespace clushible::simulation
