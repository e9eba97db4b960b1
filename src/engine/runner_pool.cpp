#include "runner_pool.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace clushible::engine {
namespace {

using namespace std::chrono_literals;

// For a batch to notice that its lease has run out, and to end its workers.
constexpr base::Millis lease_margin = 1s;
constexpr base::Millis shutdown_timeout = 3s;
constexpr base::Millis shutdown_poll_interval = 100ms;

}  // namespace

RunnerPool::RunnerPool(boost::asio::io_context& loop, const Setup& setup, Handlers handlers)
    : loop_(loop),
      setup_(setup),
      handlers_(std::move(handlers)),
      members_(std::max<std::size_t>(setup.runners.size(), 1)) {
  for (RunnerId runner = 0; runner < members_.size(); ++runner) {
    members_[runner].name = setup.runners.empty() ? "localhost" : setup.runners[runner];
    open(runner);
  }
}

base::Millis RunnerPool::now() const {
  return std::chrono::duration_cast<base::Millis>(std::chrono::steady_clock::now() - setup_.epoch);
}

bool RunnerPool::any_alive() const {
  return std::ranges::any_of(members_, [](const PooledRunner& member) { return !!member.session; });
}

const PooledRunner* RunnerPool::configured_home() const {
  const auto found = std::ranges::find(members_, setup_.home, &PooledRunner::name);
  return found != members_.end() ? &*found : nullptr;
}

const PooledRunner* RunnerPool::home() const {
  const PooledRunner* found = configured_home();
  return found != nullptr && found->session ? found : nullptr;
}

void RunnerPool::open(RunnerId runner) {
  PooledRunner& member = members_[runner];
  member.retry_at.reset();
  member.opened = member.last_heard = now();
  member.session = std::make_unique<runner::Session>(
      loop_, setup_.runners.empty() ? "" : member.name, setup_.connection, setup_.runner,
      setup_.engine.runner_timeout,
      runner::Listener{[this, runner](std::string_view how) {
                         handlers_.inform(fmt::format("runner {}: {}", members_[runner].name, how));
                       },
                       [this, runner](std::string_view text) { handle(runner, text); },
                       [this, runner](const std::string& reason, bool is_clean) {
                         drop(runner, {reason, is_clean});
                       }});
  if (!survey_.empty()) send(runner, survey_);
}

void RunnerPool::handle(RunnerId runner, std::string_view text) {
  PooledRunner& member = members_[runner];
  if (member.loss || member.has_exited) return;
  protocol::Line line = protocol::decode(text, targets_);
  if (finishing_) return handle_final_message(runner, std::move(line));
  if (std::holds_alternative<protocol::FilesEdited>(line.message)) return;
  member.last_heard = now();
  if (member.flood.is_flooding(line, member.last_heard)) {
    drop(runner, {"it floods the connection", false, true});
  } else if (const auto* beat = std::get_if<protocol::Heartbeat>(&line.message)) {
    send(runner, protocol::encode(*beat));
  } else if (const auto* letter = std::get_if<protocol::Letter>(&line.message)) {
    forward(runner, *letter);
  } else if (auto* refusal = std::get_if<protocol::Refusal>(&line.message)) {
    member.refusal = std::move(*refusal);
  } else if (const auto* stopped = std::get_if<protocol::Stopped>(&line.message)) {
    // Once it is ready, Ansible's standard error is closed, and holds only old warnings.
    const bool is_refusal = !member.refusal.text.empty() && !member.ready;
    drop(runner, {is_refusal ? member.refusal.text : stopped->reason, true, is_refusal});
  } else if (const auto* malformed = std::get_if<protocol::Malformed>(&line.message);
             malformed != nullptr && !line.attempt) {
    drop(runner, {"it sent something that is not our protocol: " + malformed->reason, false, true});
  } else {
    handlers_.heard(runner, std::move(line));
  }
}

void RunnerPool::forward(RunnerId sender, const protocol::Letter& letter) {
  if (letter.peer < members_.size() && members_[letter.peer].session) {
    send(letter.peer, protocol::encode(protocol::Letter{letter.is_answer, sender, letter.body}));
  } else {
    send(sender, protocol::encode(protocol::Letter{true, letter.peer, protocol::peer_is_gone}));
  }
}

// After shutdown has begun, only what the runner has seen of the project is still of interest.
void RunnerPool::handle_final_message(RunnerId runner, protocol::Line&& line) {
  const bool is_last = std::holds_alternative<protocol::FilesEdited>(line.message);
  if (!is_last && !std::holds_alternative<events::FilesRead>(line.message)) return;
  members_[runner].has_exited = is_last;
  handlers_.heard(runner, std::move(line));
}

void RunnerPool::send(RunnerId runner, connection::Bytes line) {
  if (members_[runner].session && !finishing_) members_[runner].session->send(std::move(line));
}

void RunnerPool::announce_targets(const std::vector<std::string>& targets) {
  targets_ = targets.size();
  survey_ = protocol::encode_survey(targets);
  for (RunnerId runner = 0; runner < members_.size(); ++runner) send(runner, survey_);
}

void RunnerPool::drop(RunnerId runner, Loss loss) {
  PooledRunner& member = members_[runner];
  if (member.session && !member.loss) member.loss = std::move(loss);
}

void RunnerPool::remove_dropped() {
  for (RunnerId runner = 0; runner < members_.size(); ++runner) {
    PooledRunner& member = members_[runner];
    if (!member.loss) continue;
    const Loss loss = *member.loss;
    member.session.reset();
    if (!finishing_) {
      const base::Millis lease_end =
          member.last_heard + setup_.engine.runner_timeout + lease_margin;
      handlers_.lost(runner, loss, loss.is_clean ? now() : lease_end);
      for (RunnerId other = 0; other < members_.size(); ++other) {
        send(other, protocol::encode(protocol::Letter{true, runner, protocol::peer_is_gone}));
      }
      member.last_loss = loss.reason;
      if (const auto delay = reconnect_delay(member.tries);
          delay && member.has_joined && !loss.is_final) {
        member.retry_at = now() + *delay;
        ++member.tries;
      }
    }
    static_cast<SessionState&>(member) = {};
  }
}

void RunnerPool::restart(RunnerId runner) {
  PooledRunner& member = members_[runner];
  if (!member.session || member.loss) return;
  static_cast<SessionState&>(member) = {};
  open(runner);
}

void RunnerPool::check_timeouts() {
  const base::Millis time = now();
  for (RunnerId runner = 0; runner < members_.size() && !finishing_; ++runner) {
    const PooledRunner& member = members_[runner];
    const base::Millis limit =
        silence_limit(setup_.engine.runner_timeout, member.probe.has_value());
    if (member.session && time > member.last_heard + limit) {
      drop(runner, {fmt::format("silent for {}", base::format_duration(limit)), !member.probe});
    } else if (member.retry_at && time >= *member.retry_at) {
      open(runner);
    }
  }
}

void RunnerPool::extend_deadlines(base::Millis span) {
  for (PooledRunner& member : members_) {
    member.opened += span;
    member.last_heard = std::min(member.last_heard + span, now());
  }
}

void RunnerPool::shut_down(EventLoop& event_loop) {
  finish();
  for (const auto limit = now() + shutdown_timeout; any_alive() && now() < limit;
       remove_dropped()) {
    event_loop.run_once(shutdown_poll_interval);
  }
  for (PooledRunner& member : members_) member.session.reset();
}

void RunnerPool::finish() {
  if (std::exchange(finishing_, true)) return;
  for (PooledRunner& member : members_) {
    if (member.session && member.session->greeted()) {
      member.session->finish();
    } else {
      member.session.reset();
    }
  }
}

}  // namespace clushible::engine
