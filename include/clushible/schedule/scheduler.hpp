// Decides what runs where and when. It takes inputs and the time, and gives actions: no I/O.
//
// A run is a series of passes, each of the playbook over some hosts: canaries, the rest,
// and retries. Every host of the job gets a HostEnded, no host is in two attempts that may be
// alive, and no runner is given more than its capacity.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "clushible/messages/batch.hpp"
#include "clushible/schedule/partition.hpp"

namespace clushible::schedule {

struct Send {
  RunnerId runner = 0;
  events::AttemptId attempt = 0;
  messages::Order order;
};

// A runner on which batches keep crashing.
struct Retire {
  RunnerId runner = 0;
  std::string reason;
};

using Action = std::variant<Send, Retire, events::Event>;

enum class Stop : std::uint8_t {
  close,      // no new host starts, unless others' results depend on it
  interrupt,  // no new host starts; if others' results depend on it, they halt
  halt,       // no new task starts, but for the `always` of blocks that hosts have entered
  abort,      // no new task starts
};

class Ledger;
class Pass;

class Scheduler {
 public:
  Scheduler(Job job, std::vector<Runner> runners);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  // What the first pass would be if it held all the hosts.
  Partition preview() const;

  // Inputs. Their time is that of the last `advance`.
  void join(RunnerId runner, const Capacity& capacity);
  void ready(RunnerId runner);  // its Ansible has parsed the playbook
  // Its batches may go on until `safe_at`.
  void lose(RunnerId runner, const std::string& reason, base::Millis safe_at);
  void report(events::AttemptId attempt, messages::Report report);
  void finish_task(events::HostId host, events::Outcome outcome);
  void stop(Stop how, const std::string& reason);
  // Ends every host now, the started ones as `state`. The caller ends the processes.
  void cancel(events::HostState state, const std::string& reason);
  // Lets held hosts start, as a pass of their own. Only while `finished`.
  void release(const std::vector<HostId>& hosts);
  // Gives a live attempt hosts that the job does not have. They are numbered on from its targets,
  // and get no other attempt.
  void add_hosts(events::AttemptId attempt, std::size_t count);
  // Ends a host that is still held as `locked`.
  void leave_out(HostId host, const std::string& reason);

  std::vector<Action> advance(base::Millis now);

  // Whether all hosts have ended, but for those that are still held, and no lost runner can still
  // be working on one.
  bool finished() const;
  const std::vector<HostId>& held() const { return held_; }
  bool is_stopped() const;
  // Whether the attempt is alive and may run the host.
  bool holds(events::AttemptId attempt, events::HostId host) const;
  std::vector<std::pair<events::AttemptId, RunnerId>> live_attempts() const;

 private:
  void end_pass();
  void choose_retries();
  void judge_canaries();
  bool begin_pass();
  bool have_all_ended() const { return !pass_ && next_.empty() && rest_.empty(); }

  std::unique_ptr<Ledger> ledger_;
  std::unique_ptr<Pass> pass_;
  std::uint32_t passes_ = 0, failures_ = 0;
  std::uint32_t canaries_wanted_ = 0;
  std::vector<HostId> canaries_;  // of the current pass
  std::vector<HostId> next_;      // for the next pass
  std::vector<HostId> rest_;      // after the canaries
  std::vector<HostId> current_, held_;
  base::Millis retry_at_{0};
  base::Millis announced_lease_{0};
  bool is_waiting_ = false;  // for a lease to run out, or a runner to come back
};

}  // namespace clushible::schedule
