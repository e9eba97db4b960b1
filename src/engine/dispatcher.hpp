// Connects the scheduler to the runners during a run: messages from batches become scheduler inputs
// and events, and scheduler actions become protocol lines. A batch's messages are accepted only
// about itself and the hosts that it holds.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "callback_stream.hpp"
#include "clushible/schedule/scheduler.hpp"
#include "host_completion.hpp"
#include "hostvars_broker.hpp"
#include "owed_handlers.hpp"
#include "runner_pool.hpp"

namespace clushible::engine {

class Dispatcher {
 public:
  Dispatcher(RunnerPool& pool, Client& client, HostCompletion& completion,
             CallbackStream& callbacks, events::RunStarted start, schedule::Job job,
             std::vector<schedule::Runner> runners);

  schedule::Scheduler& scheduler() { return scheduler_; }

  void handle(RunnerId runner, events::AttemptId attempt, protocol::Message&& message);
  void request(RunnerId runner, const protocol::Request& request);
  void lose(RunnerId runner, const std::string& reason, base::Millis safe_at);
  // Carries out the scheduler's actions. Unless `forced`, it does so only after a new input.
  void advance(bool forced);
  // Emits RunStarted. If this is not called, the first grant does.
  void begin();

  // What ended the playbook before any host was touched.
  const std::optional<messages::Abort>& refusal() const { return refusal_; }
  // As in `Ending`.
  std::uint32_t status() const { return fatal_status_.value_or(status_); }

 private:
  struct Stream {
    RunnerId runner = 0;
    std::vector<events::TaskId> tasks;  // the run's id for each of the batch's task numbers
    std::string damage;                 // if set, its further events are dropped
  };

  void emit(const events::Event& event);
  std::string admit(RunnerId runner, const std::string& lines);
  void report(events::AttemptId attempt, messages::Report report);
  std::optional<events::TaskId> number_task(events::TaskSeen task);
  void inherit(const std::vector<events::Owed>& owed, const events::RunStarted& start);
  bool name_task(Stream& stream, events::TaskSeen task);
  void mark_damaged(events::AttemptId attempt, Stream& stream, std::string_view why);

  RunnerPool& pool_;
  Client& client_;
  HostCompletion& completion_;
  CallbackStream& callbacks_;
  const bool is_live_, may_grow_;
  const std::string run_;
  std::optional<events::RunStarted> start_;  // until it has been emitted
  const std::vector<events::Owed> inherited_;
  OwedHandlers owed_;
  schedule::Scheduler scheduler_;
  HostvarsBroker hostvars_;
  std::unordered_map<events::AttemptId, Stream> streams_;  // of live attempts
  std::map<std::tuple<std::string, std::string, std::string, bool>, events::TaskId> tasks_;
  std::set<RunnerId> aborted_;  // a task there has stopped the run, and may have ignored its error
  std::optional<messages::Abort> refusal_;
  std::optional<std::uint32_t> fatal_status_;
  std::uint32_t status_ = 0;
  bool has_input_ = true;
};

}  // namespace clushible::engine
