#include "callback_stream.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace clushible::engine {

void CallbackStream::open(const std::string& release, const RequestBroker& answers) {
  if (std::exchange(setup_.runners, {}).empty()) return;
  release_ = release;
  local_.emplace(loop_, setup_,
                 RunnerPool::Handlers{
                     [this](RunnerId, protocol::Line&& line) { hear_locally(std::move(line)); },
                     [this](RunnerId runner, const Loss& loss, base::Millis) {
                       if (!(*local_)[runner].ansible.version.empty()) why_not_local_ = loss.reason;
                       lose(*local_, runner, loss.reason);
                     },
                     [](std::string_view) {}});
  requests_.emplace(*local_, setup_.runner, client_).copy_answers(answers);
}

void CallbackStream::hear_locally(protocol::Line&& line) {
  if (!local_ || !requests_ || handle(*local_, 0, line.message)) return;
  PooledRunner& here = (*local_)[0];
  if (const auto* request = std::get_if<protocol::Request>(&line.message)) {
    requests_->request(0, *request);
  } else if (auto* probe = std::get_if<messages::Probe>(&line.message)) {
    here.probe = *probe;
  } else if (std::holds_alternative<protocol::Parsed>(line.message)) {
    here.parsed = true;
  } else if (auto* ansible = std::get_if<messages::Ansible>(&line.message)) {
    here.ansible = *ansible;
    if (ansible->mode == messages::RunnerMode::basic) {
      local_->drop(0, {"its Ansible has only the basic mode"});
    } else if (messages::release_of(ansible->version) != release_) {
      local_->drop(0, {fmt::format("it has ansible-core {}, and the runners {}", ansible->version,
                                   release_)});
    }
  }
}

bool CallbackStream::is_opening() const {
  return local_ && local_->any_alive() && !local_->members()[0].parsed;
}

void CallbackStream::start(const std::string& home) {
  const auto rank = [&](const PooledRunner& member) {
    const bool is_alike =
        release_.empty() || messages::release_of(member.ansible.version) == release_;
    return std::pair(member.ready && is_alike, member.name == home);
  };
  if (local_ && local_->any_alive()) {
    pool_ = &*local_;
  } else {
    const auto& members = runners_.members();
    pool_ = &runners_;
    runner_ = static_cast<RunnerId>(std::ranges::max_element(members, {}, rank) - members.begin());
  }
  if (!why_not_local_.empty()) {
    const auto text =
        fmt::format("the site's callbacks run on {}, since this machine will not do: {}",
                    runners_[runner_].name, why_not_local_);
    client_.event({runners_.now(), events::Notice{true, text}});
  }
  send(protocol::encode(setup_.terminal));
}

void CallbackStream::send(std::string line) {
  if (is_open()) pool_->send(runner_, std::move(line));
}

void CallbackStream::send(events::AttemptId attempt, const messages::Results& results) {
  send(protocol::encode(attempt, results));
}

void CallbackStream::pass(const messages::Key& mark) {
  if (mark > mark_) send(protocol::encode_passed(mark_ = mark));
}

void CallbackStream::end() {
  send(std::string(protocol::results_end));
}

void CallbackStream::write(const messages::CallbackOutput& output) {
  is_writing_ = !client_.output(output);
  if (!is_writing_) send(std::string(protocol::output_written));
}

bool CallbackStream::handle(const RunnerPool& pool, RunnerId runner, protocol::Message& message) {
  if (&pool != pool_ || runner != runner_) return false;
  if (const auto* output = std::get_if<messages::CallbackOutput>(&message)) {
    write(*output);
  } else if (const auto* ended = std::get_if<messages::CallbacksEnded>(&message)) {
    lose(pool, runner, ended->fault);
  } else if (const auto* warning = std::get_if<messages::CallbackWarning>(&message)) {
    client_.event({runners_.now(), events::Notice{true, "Ansible: " + warning->text}});
  } else if (std::holds_alternative<messages::CallbacksReady>(message)) {
    is_ready_ = true;
  } else {
    return false;
  }
  return true;
}

void CallbackStream::lose(const RunnerPool& pool, RunnerId runner, const std::string& reason) {
  if (&pool != pool_ || runner != runner_ || ending_) return;
  ending_ = reason;
  if (is_ready_ && !reason.empty()) {
    client_.event({runners_.now(),
                   events::Notice{true, "the site's callbacks get no more results: " + reason}});
  }
}

void CallbackStream::tick() {
  if (is_writing_) write({});
  if (!local_ || !requests_) return;
  local_->check_timeouts();
  local_->remove_dropped();
  requests_->poll();
}

void CallbackStream::extend_deadlines(base::Millis span) {
  if (local_) local_->extend_deadlines(span);
}

void CallbackStream::shut_down(EventLoop& event_loop) {
  if (local_) local_->shut_down(event_loop);
}

}  // namespace clushible::engine
