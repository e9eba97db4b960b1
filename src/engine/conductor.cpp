#include "conductor.hpp"

#include <fmt/core.h>

#include "clushible/base/overloaded.hpp"

namespace clushible::engine {
namespace {

// Far above any playbook. They bound what a broken runner can make the controller keep.
constexpr std::size_t most_tasks = 50'000;
constexpr std::size_t most_tasks_of_a_batch = 4'000'000;
constexpr std::size_t longest_label = 1024;

}  // namespace

Conductor::Conductor(Roster& roster, const Watcher& watcher, model::RunStarted start,
                     schedule::Job job, std::vector<schedule::Runner> runners)
    : roster_(roster),
      watcher_(watcher),
      run_(start.id),
      start_(std::move(start)),
      inherited_(job.options.owed),
      scheduler_(std::move(job), std::move(runners)),
      pulls_(roster) {}

void Conductor::begin() {
  if (start_) {
    watcher_.event({base::Millis{0}, *start_});
    inherit(inherited_, *start_);
    start_.reset();
    watcher_.tick(roster_.now());  // which brings the journal to the disk
  }
}

void Conductor::end(int signal) {
  begin();
  watcher_.event({roster_.now(), model::RunEnded{signal}});
}

void Conductor::inherit(const std::vector<model::Owed>& owed, const model::RunStarted& start) {
  if (owed.empty()) return;
  std::unordered_map<std::string_view, model::HostId> hosts;
  for (model::HostId id = 0; id < start.targets.size(); ++id) hosts.emplace(start.targets[id], id);
  for (const auto& [name, task] : owed) {
    const auto host = hosts.find(name);
    const auto id = host == hosts.end() ? std::nullopt : number_task(task);
    if (!id) continue;
    owed_.owe(host->second, *id);
    if (task.handler) watcher_.event({roster_.now(), model::HandlerNotified{host->second, *id}});
  }
}

std::optional<model::TaskId> Conductor::number_task(model::TaskSeen task) {
  for (std::string* label : {&task.name, &task.path, &task.action, &task.play, &task.shown_name}) {
    if (label->size() > longest_label) *label = label->substr(0, longest_label);
  }
  auto found = tasks_.find(task.identity());
  if (found == tasks_.end()) {
    if (tasks_.size() >= most_tasks) return {};
    task.task = static_cast<model::TaskId>(tasks_.size());
    found = tasks_.emplace(task.identity(), task.task).first;
    owed_.add_task(task);
    watcher_.event({roster_.now(), std::move(task)});
  }
  return found->second;
}

bool Conductor::name_task(Stream& stream, model::TaskSeen task) {
  const auto id = number_task(std::move(task));
  if (!id) return false;
  stream.tasks.push_back(*id);
  return stream.tasks.size() < most_tasks_of_a_batch;
}

// The dropped message may have been a failure, or a task whose number later events use. So no
// later result of the batch is believed, and it is halted.
void Conductor::distrust(model::AttemptId attempt, Stream& stream, std::string_view why) {
  if (stream.damage.empty()) {
    stream.damage = fmt::format("its stream of events was cut or damaged: {}", why);
    roster_.send(stream.runner, protocol::encode(run_, attempt, model::Halt{}));
  }
}

void Conductor::report(model::AttemptId attempt, model::Report report) {
  if (const auto* abort = std::get_if<model::Abort>(&report); abort != nullptr && start_) {
    refusal_ = abort->reason;
    return;
  }
  has_input_ = true;
  scheduler_.report(attempt, std::move(report));
}

void Conductor::hear(RunnerId runner, model::AttemptId attempt, protocol::Message message) {
  const auto found = streams_.find(attempt);
  if (found == streams_.end() || found->second.runner != runner) return;
  Stream& stream = found->second;
  if (auto* what = std::get_if<model::Report>(&message)) {
    const bool is_last_word =
        std::holds_alternative<model::Fault>(*what) || std::holds_alternative<model::Closed>(*what);
    if (!stream.damage.empty() && std::holds_alternative<model::Closed>(*what)) {
      report(attempt, model::Fault{stream.damage});
    }
    if (is_last_word || stream.damage.empty()) report(attempt, std::move(*what));
    return;
  }
  if (!stream.damage.empty()) return;
  // False for an event that must be left out. It gives the task the run's number.
  const auto admit = [&](model::HostId host, model::TaskId& task) {
    if (task >= stream.tasks.size()) {
      distrust(attempt, stream, "an event names an unknown task");
      return false;
    }
    task = stream.tasks[task];
    return scheduler_.holds(attempt, host);
  };
  std::visit(base::Overloaded{
                 [&](model::TaskSeen& task) {
                   if (!name_task(stream, std::move(task))) {
                     distrust(attempt, stream, "it has too many tasks");
                   }
                 },
                 [&](model::TaskStarted& what) {
                   if (!admit(what.host, what.task)) return;
                   owed_.start(what);
                   watcher_.event({roster_.now(), what});
                 },
                 [&](model::TaskFinished& what) {
                   if (!admit(what.host, what.task)) return;
                   owed_.finish(what);
                   scheduler_.finish_task(what.host, what.outcome);
                   has_input_ = has_input_ || what.outcome > model::Outcome::skipped;
                   watcher_.event({roster_.now(), std::move(what)});
                 },
                 [&](model::HandlerNotified& what) {
                   if (!admit(what.host, what.handler)) return;
                   owed_.owe(what.host, what.handler);
                   watcher_.event({roster_.now(), what});
                 },
                 [&](protocol::Remark& remark) { watcher_.inform(remark.text); },
                 [&](model::Notice& what) {
                   watcher_.event({roster_.now(), std::move(what)});
                 },
                 [&](protocol::Printed& what) {
                   if (!watcher_.printed) return;
                   watcher_.printed(attempt, roster_[runner].name, what.lines);
                 },
                 [&](protocol::Answer& answer) { pulls_.answer(attempt, std::move(answer)); },
                 [&](protocol::Garbage& garbage) { distrust(attempt, stream, garbage.reason); },
                 [&](const auto&) { distrust(attempt, stream, "a message is not a batch's"); },
             },
             message);
}

void Conductor::request(RunnerId runner, const protocol::Request& request) {
  if (request.kind == protocol::Request::Kind::pull) {
    return pulls_.request(runner, request, scheduler_.live_attempts());
  }
  scheduler_.stop(schedule::Stop::halt, request.text);
  advance(true);
  roster_.send(runner, protocol::encode_reply(request.id, nullptr));
}

void Conductor::lose(RunnerId runner, const std::string& reason, base::Millis safe_at) {
  pulls_.lose(runner);
  scheduler_.lose(runner, reason, safe_at);
  has_input_ = true;
}

void Conductor::advance(bool forced) {
  if (refusal_ || (!std::exchange(has_input_, false) && !forced)) return;
  const auto send = [&](schedule::Send& what) {
    if (std::holds_alternative<model::Start>(what.order)) {
      streams_[what.attempt].runner = what.runner;
    } else if (auto* grant = std::get_if<model::Grant>(&what.order)) {
      begin();
      owed_.fill_in(*grant);
    }
    roster_.send(what.runner, protocol::encode(run_, what.attempt, what.order));
  };
  const auto retire = [&](const schedule::Retire& what) {
    roster_.drop(what.runner, {fmt::format("batches keep failing: {}", what.reason), false, true});
  };
  const auto tell = [&](model::Event& event) {
    if (const auto* ended = std::get_if<model::AttemptEnded>(&event.what)) {
      streams_.erase(ended->attempt);
      pulls_.excuse(ended->attempt);
    }
    event.at = roster_.now();
    watcher_.event(event);
  };
  for (schedule::Action& action : scheduler_.advance(roster_.now())) {
    std::visit(base::Overloaded{send, retire, tell}, action);
  }
}

}  // namespace clushible::engine
