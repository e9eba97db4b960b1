#include "dispatcher.hpp"

#include <fmt/core.h>

#include "clushible/base/overloaded.hpp"
#include "clushible/base/text.hpp"

namespace clushible::engine {
namespace {

// Far above any playbook. They bound what a broken runner can make the controller keep.
constexpr std::size_t max_tasks = 50'000;
constexpr std::size_t max_tasks_of_a_batch = 4'000'000;
constexpr std::size_t longest_label = 1024;

}  // namespace

Dispatcher::Dispatcher(RunnerPool& pool, Client& client, HostCompletion& completion,
                       CallbackStream& callbacks, events::RunStarted start, schedule::Job job,
                       std::vector<schedule::Runner> runners)
    : pool_(pool),
      client_(client),
      completion_(completion),
      callbacks_(callbacks),
      is_live_(job.stream == messages::Stream::live),
      may_grow_(job.decision.split == schedule::Split::none && job.targets == start.targets),
      run_(start.id),
      start_(std::move(start)),
      inherited_(job.options.owed),
      scheduler_(std::move(job), std::move(runners)),
      hostvars_(
          [&pool](RunnerId runner, std::string line) { pool.send(runner, std::move(line)); }) {}

void Dispatcher::begin() {
  if (start_) {
    emit({base::Millis{0}, *start_});
    inherit(inherited_, *start_);
    start_.reset();
    client_.tick(pool_.now());  // flushes the journal
  }
}

void Dispatcher::emit(const events::Event& event) {
  client_.event(event);
  completion_.handle(event);
}

void Dispatcher::inherit(const std::vector<events::Owed>& owed, const events::RunStarted& start) {
  if (owed.empty()) return;
  std::unordered_map<std::string_view, events::HostId> hosts;
  for (events::HostId id = 0; id < start.targets.size(); ++id) hosts.emplace(start.targets[id], id);
  for (const auto& [name, task] : owed) {
    const auto host = hosts.find(name);
    const auto id = host == hosts.end() ? std::nullopt : number_task(task);
    if (!id) continue;
    owed_.owe(host->second, *id);
    if (task.handler) emit({pool_.now(), events::HandlerNotified{host->second, *id}});
  }
}

std::optional<events::TaskId> Dispatcher::number_task(events::TaskSeen task) {
  for (std::string* label : {&task.name, &task.path, &task.action, &task.play, &task.shown_name}) {
    if (label->size() > longest_label) *label = label->substr(0, longest_label);
  }
  auto found = tasks_.find(task.identity());
  if (found == tasks_.end()) {
    if (tasks_.size() >= max_tasks) return {};
    task.task = static_cast<events::TaskId>(tasks_.size());
    found = tasks_.emplace(task.identity(), task.task).first;
    owed_.add_task(task);
    emit({pool_.now(), std::move(task)});
  }
  return found->second;
}

bool Dispatcher::name_task(Stream& stream, events::TaskSeen task) {
  const auto id = number_task(std::move(task));
  if (!id) return false;
  stream.tasks.push_back(*id);
  return stream.tasks.size() < max_tasks_of_a_batch;
}

// The message that could not be used may have been a failure, or a TaskSeen whose number later
// events refer to. So all later results of the batch are dropped, and it is halted.
void Dispatcher::mark_damaged(events::AttemptId attempt, Stream& stream, std::string_view why) {
  if (stream.damage.empty()) {
    stream.damage = fmt::format("its stream of events was cut or damaged: {}", why);
    pool_.send(stream.runner, protocol::encode(run_, attempt, messages::Halt{}));
  }
}

void Dispatcher::report(events::AttemptId attempt, messages::Report report) {
  if (const auto* abort = std::get_if<messages::Abort>(&report)) {
    fatal_status_ = abort->status;
    if (start_) return static_cast<void>(refusal_ = *abort);
  } else if (const auto* recap = std::get_if<messages::Recap>(&report)) {
    status_ = std::max(status_, recap->status);
  }
  has_input_ = true;
  scheduler_.report(attempt, std::move(report));
}

void Dispatcher::handle(RunnerId runner, events::AttemptId attempt, protocol::Message&& message) {
  const auto found = streams_.find(attempt);
  if (found == streams_.end() || found->second.runner != runner) return;
  Stream& stream = found->second;
  if (auto* what = std::get_if<messages::Report>(&message)) {
    const bool is_final = std::holds_alternative<messages::Fault>(*what) ||
                          std::holds_alternative<messages::Closed>(*what);
    if (!stream.damage.empty() && std::holds_alternative<messages::Closed>(*what)) {
      report(attempt, messages::Fault{stream.damage});
    }
    if (auto* done = std::get_if<messages::Done>(&*what);
        done != nullptr && aborted_.contains(runner)) {
      using enum messages::Ending;
      if (done->ending == finished || done->ending == recovered) done->ending = stopped;
    }
    if (is_final || stream.damage.empty()) report(attempt, std::move(*what));
    return;
  }
  if (!stream.damage.empty()) return;
  // The pool has just read the clock for this message.
  const base::Millis now = pool_[runner].last_heard;
  // Replaces the batch's task number by the run's. False if the event must be dropped.
  const auto admit = [&](events::HostId host, events::TaskId& task) {
    if (task >= stream.tasks.size()) {
      mark_damaged(attempt, stream, "an event names an unknown task");
      return false;
    }
    task = stream.tasks[task];
    return scheduler_.holds(attempt, host);
  };
  std::visit(
      base::Overloaded{
          [&](events::TaskSeen& task) {
            if (!name_task(stream, std::move(task))) {
              mark_damaged(attempt, stream, "it has too many tasks");
            }
          },
          [&](events::TaskStarted& what) {
            if (!admit(what.host, what.task)) return;
            owed_.start(what);
            emit({now, what});
          },
          [&](events::TaskFinished& what) {
            if (!admit(what.host, what.task)) return;
            owed_.finish(what);
            scheduler_.finish_task(what.host, what.outcome);
            has_input_ = has_input_ || what.outcome > events::Outcome::skipped;
            emit({now, std::move(what)});
          },
          [&](events::HandlerNotified& what) {
            if (!admit(what.host, what.handler)) return;
            owed_.owe(what.host, what.handler);
            emit({now, what});
          },
          [&](events::HostRebooted& what) {
            if (scheduler_.holds(attempt, what.host)) emit({now, what});
          },
          [&](protocol::VerboseLine& remark) { client_.inform(remark.text); },
          [&](events::Notice& what) {
            emit({now, std::move(what)});
          },
          [&](protocol::Printed& what) {
            client_.printed(attempt, pool_[runner].name, what.lines);
          },
          [&](protocol::Shared& what) { client_.shared(what.digests); },
          [&](messages::Results& results) { callbacks_.send(attempt, results); },
          [&](protocol::Answer& answer) { hostvars_.answer(attempt, std::move(answer)); },
          [&](protocol::Malformed& malformed) { mark_damaged(attempt, stream, malformed.reason); },
          [&](const auto&) { mark_damaged(attempt, stream, "a message is not a batch's"); },
      },
      message);
}

// Only the one batch of a run can take hosts on, since no other needs to know of them.
std::string Dispatcher::admit(RunnerId runner, const std::string& lines) {
  const auto live = scheduler_.live_attempts();
  if (!may_grow_ || live.size() != 1 || live[0].second != runner) {
    return "the name was not known before the run; add it with -w, or use --split none";
  }
  const auto words = base::split(lines, '\n');
  const Client::Names names(words.begin(), words.end());
  try {
    client_.admit(names);
  } catch (const base::Error& error) {
    return error.what();
  }
  begin();
  emit({pool_.now(), events::HostsAdded{names}});
  pool_.add_targets(names.size());
  scheduler_.add_hosts(live[0].first, names.size());
  advance(true);
  return {};
}

void Dispatcher::request(RunnerId runner, const protocol::Request& request) {
  if (request.kind == protocol::Request::Kind::admit) {
    return pool_.send(runner, protocol::encode_reply(request.id, admit(runner, request.text)));
  }
  if (request.kind == protocol::Request::Kind::pull) {
    return hostvars_.request(runner, request, scheduler_.live_attempts());
  }
  aborted_.insert(runner);
  scheduler_.stop(schedule::Stop::halt, request.text);
  advance(true);
  pool_.send(runner, protocol::encode_reply(request.id, nullptr));
}

void Dispatcher::lose(RunnerId runner, const std::string& reason, base::Millis safe_at) {
  hostvars_.lose(runner);
  scheduler_.lose(runner, reason, safe_at);
  has_input_ = true;
}

void Dispatcher::advance(bool forced) {
  if (refusal_ || (!std::exchange(has_input_, false) && !forced)) return;
  const auto send = [&](schedule::Send& what) {
    if (std::holds_alternative<messages::Start>(what.order)) {
      streams_[what.attempt].runner = what.runner;
    } else if (auto* grant = std::get_if<messages::Grant>(&what.order)) {
      begin();
      owed_.fill_in(*grant);
    } else if (const auto* mark = std::get_if<messages::Mark>(&what.order);
               mark != nullptr && is_live_) {
      callbacks_.pass(mark->key);
    }
    pool_.send(what.runner, protocol::encode(run_, what.attempt, what.order));
  };
  const auto retire = [&](const schedule::Retire& what) {
    pool_.drop(what.runner, {fmt::format("batches keep failing: {}", what.reason), false, true});
  };
  const auto tell = [&](events::Event& event) {
    if (const auto* ended = std::get_if<events::AttemptEnded>(&event.what)) {
      streams_.erase(ended->attempt);
      hostvars_.end_attempt(ended->attempt);
    }
    event.at = pool_.now();
    emit(event);
  };
  for (schedule::Action& action : scheduler_.advance(pool_.now())) {
    std::visit(base::Overloaded{send, retire, tell}, action);
  }
}

}  // namespace clushible::engine
