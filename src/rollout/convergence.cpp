#include "clushible/rollout/convergence.hpp"

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/overloaded.hpp"
#include "clushible/rollout/policy.hpp"

namespace clushible::rollout {

void Convergence::handle(events::Event event) {
  is_applying_ ? handle_apply(std::move(event)) : handle_check(std::move(event));
}

void Convergence::handle_check(events::Event event) {
  if (std::holds_alternative<events::HandlerNotified>(event.what)) return;
  if (auto* result = std::get_if<events::TaskFinished>(&event.what)) {
    hide_predicted_change(*result);
  } else if (auto* ended = std::get_if<events::HostEnded>(&event.what)) {
    if (hide_predicted_change(*ended)) drifted_.insert(ended->host);
  }
  timeline_.event(event);
}

void Convergence::handle_apply(events::Event event) {
  const auto is_new = [&](events::TaskSeen& task) {
    const auto& known = timeline_.state().tasks();
    const auto found = std::ranges::find(known, task.identity(), &events::TaskSeen::identity);
    task.task = tasks_.emplace_back(static_cast<events::TaskId>(found - known.begin()));
    return found == known.end();
  };
  if (std::holds_alternative<events::RunStarted>(event.what)) return;
  if (auto* task = std::get_if<events::TaskSeen>(&event.what); task != nullptr && !is_new(*task)) {
    return;
  }
  std::visit(base::Overloaded{
                 [&](events::AttemptStarted& what) { what.attempt += first_attempt_; },
                 [&](events::HostsAdopted& what) { what.attempt += first_attempt_; },
                 [&](events::AttemptEnded& what) { what.attempt += first_attempt_; },
                 [&](events::TaskStarted& what) { what.task = tasks_.at(what.task); },
                 [&](events::TaskFinished& what) { what.task = tasks_.at(what.task); },
                 [&](events::HandlerNotified& what) { what.handler = tasks_.at(what.handler); },
                 [](auto&) {},
             },
             event.what);
  timeline_.event(event);
}

engine::Ending Convergence::check(Preparation& preparation, const events::RunStarted& start,
                                  schedule::Job job) {
  job.options.canary = 0;
  job.options.owed.clear();
  job.plan.in_every_pass.clear();
  job.holds_hosts = false;
  job.options.max_failures.reset();
  return preparation.engine().run(start, std::move(job));
}

engine::Ending Convergence::skip_apply(const std::string& reason) {
  timeline_.event(
      {timeline_.state().elapsed(), events::Notice{true, "applying nothing: " + reason}});
  return {};
}

engine::Ending Convergence::apply(Preparation& preparation, Planning& planning,
                                  events::RunStarted start, schedule::Job job) {
  const state::RunState& state = timeline_.state();
  for (const events::HostId host : state.hosts_in(events::HostState::ok)) {
    const auto is_its = [&](const events::Owed& owed) { return owed.host == state.name(host); };
    if (std::ranges::any_of(job.options.owed, is_its)) drifted_.insert(host);
  }
  if (drifted_.empty()) return {};
  if (auto& limit = job.options.max_failures) {
    const auto left = failures_left(*limit, job.hosts.size(), timeline_.state().counts());
    if (!left) return skip_apply("more hosts failed the check than --max-failures allows");
    limit = {*left};
  }
  is_applying_ = true;
  first_attempt_ = static_cast<events::AttemptId>(timeline_.state().attempts().size());
  planning.trust(state.names(state.hosts_in(events::HostState::ok)));
  start.id += "-apply";  // it only names the logs on the runners
  try {
    preparation.restart(false);
    preparation.resurvey(job);
    planning.replan(job, {drifted_.begin(), drifted_.end()});
    accept(job, timeline_);
    return preparation.engine().run(std::move(start), std::move(job));
  } catch (const base::Error& error) {
    return skip_apply(error.what());
  }
}

}  // namespace clushible::rollout
