#include "clushible/rollout/convergence.hpp"

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/overloaded.hpp"

namespace clushible::rollout {

using model::HostState;

void Convergence::hear(model::Event event) {
  is_applying_ ? hear_apply(std::move(event)) : hear_check(std::move(event));
}

void Convergence::hear_check(model::Event event) {
  if (std::holds_alternative<model::HandlerNotified>(event.what)) return;
  if (auto* result = std::get_if<model::TaskFinished>(&event.what)) {
    if (result->outcome == model::Outcome::changed) {
      *result = {result->host, result->task, model::Outcome::skipped};
    }
    result->detail.diff.clear();
    std::erase_if(result->detail.items,
                  [](const model::Item& item) { return item.outcome == model::Outcome::changed; });
  } else if (auto* ended = std::get_if<model::HostEnded>(&event.what);
             ended != nullptr && ended->counters.changed > 0) {
    ended->counted = false;
    // A check often fails only for want of an earlier change, such as a service's package.
    if (ended->state == HostState::changed || ended->state == HostState::failed) {
      drifted_.insert(ended->host);
      *ended = {ended->host, HostState::not_run, "it has drifted, and has only been checked"};
    }
  }
  observer_.event(event);
}

void Convergence::hear_apply(model::Event event) {
  const auto is_new = [&](model::TaskSeen& task) {
    const auto& known = observer_.state().tasks();
    const auto found = std::ranges::find(known, task.identity(), &model::TaskSeen::identity);
    task.task = tasks_.emplace_back(static_cast<model::TaskId>(found - known.begin()));
    return found == known.end();
  };
  if (std::holds_alternative<model::RunStarted>(event.what)) return;
  if (auto* task = std::get_if<model::TaskSeen>(&event.what); task != nullptr && !is_new(*task)) {
    return;
  }
  std::visit(base::Overloaded{
                 [&](model::AttemptStarted& what) { what.attempt += first_attempt_; },
                 [&](model::HostsAdopted& what) { what.attempt += first_attempt_; },
                 [&](model::AttemptEnded& what) { what.attempt += first_attempt_; },
                 [&](model::TaskStarted& what) { what.task = tasks_.at(what.task); },
                 [&](model::TaskFinished& what) { what.task = tasks_.at(what.task); },
                 [&](model::HandlerNotified& what) { what.handler = tasks_.at(what.handler); },
                 [](auto&) {},
             },
             event.what);
  observer_.event(event);
}

void Convergence::check(Preparation& preparation, const model::RunStarted& start,
                        schedule::Job job) {
  job.options.canary = 0;
  job.holds_hosts = false;
  job.options.max_failures.reset();
  preparation.fleet().run(start, std::move(job));
}

void Convergence::leave_drift(const std::string& reason) {
  observer_.event(
      {observer_.state().elapsed(), model::Notice{true, "applying nothing: " + reason}});
}

void Convergence::apply(Preparation& preparation, model::RunStarted start, schedule::Job job) {
  if (drifted_.empty()) return;
  // The limit is one for the whole run, and a percentage is of all its hosts.
  if (auto& limit = job.options.max_failures) {
    const auto counts = observer_.state().counts();
    const std::size_t failed =
        counts[index(HostState::failed)] + counts[index(HostState::timed_out)];
    const std::size_t allowed = limit->of(job.hosts.size());
    if (failed > allowed) {
      return leave_drift("more hosts failed the check than --max-failures allows");
    }
    limit = {static_cast<std::uint32_t>(allowed - failed)};
  }
  is_applying_ = true;
  first_attempt_ = static_cast<model::AttemptId>(observer_.state().attempts().size());
  job.hosts.assign(drifted_.begin(), drifted_.end());
  start.id += "-apply";  // it only names the logs on the runners
  try {
    preparation.restart(false);
    preparation.resurvey(job);
    preparation.fleet().run(std::move(start), std::move(job));
  } catch (const base::Error& error) {
    leave_drift(error.what());
  }
}

}  // namespace clushible::rollout
