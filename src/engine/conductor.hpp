// Stands between the scheduler and the runners while a run lasts: what batches say becomes its
// inputs and the run's events, and its actions become lines. A batch is believed only about itself
// and the hosts that it holds.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "clushible/schedule/scheduler.hpp"
#include "owed_handlers.hpp"
#include "pulls.hpp"
#include "roster.hpp"

namespace clushible::engine {

class Conductor {
 public:
  Conductor(Roster& roster, const Watcher& watcher, model::RunStarted start, schedule::Job job,
            std::vector<schedule::Runner> runners);

  schedule::Scheduler& scheduler() { return scheduler_; }

  void hear(RunnerId runner, model::AttemptId attempt, protocol::Message message);
  void request(RunnerId runner, const protocol::Request& request);
  void lose(RunnerId runner, const std::string& reason, base::Millis safe_at);
  // Carries out what the scheduler wants. Unless `forced`, only if it has had an input.
  void advance(bool forced);
  // Tells the watcher that the run has started, which otherwise the first grant does.
  void begin();
  void end(int signal);

  // What ended the playbook before any host was touched.
  const std::optional<std::string>& refusal() const { return refusal_; }

 private:
  struct Stream {
    RunnerId runner = 0;
    std::vector<model::TaskId> tasks;  // by the batch's own numbers
    std::string damage;                // why its events can no longer be believed
  };

  void report(model::AttemptId attempt, model::Report report);
  std::optional<model::TaskId> number_task(model::TaskSeen task);
  void inherit(const std::vector<model::Owed>& owed, const model::RunStarted& start);
  bool name_task(Stream& stream, model::TaskSeen task);
  void distrust(model::AttemptId attempt, Stream& stream, std::string_view why);

  Roster& roster_;
  const Watcher& watcher_;
  const std::string run_;
  std::optional<model::RunStarted> start_;  // until it has been told
  const std::vector<model::Owed> inherited_;
  OwedHandlers owed_;
  schedule::Scheduler scheduler_;
  Pulls pulls_;
  std::unordered_map<model::AttemptId, Stream> streams_;  // of live attempts
  std::map<std::tuple<std::string, std::string, std::string, bool>, model::TaskId> tasks_;
  std::optional<std::string> refusal_;
  bool has_input_ = true;
};

}  // namespace clushible::engine
