#include "roster.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace clushible::engine {
namespace {

using namespace std::chrono_literals;

// A login and Python's start take their time, however short a silence the user allows later.
constexpr base::Millis shortest_start = 10s;
// For a batch to notice that its lease has run out, and to end its workers.
constexpr base::Millis lease_margin = 1s;
constexpr base::Millis longest_pause = 60s;
constexpr base::Millis longest_farewell = 3s;
constexpr base::Millis farewell_turn = 100ms;
constexpr unsigned most_tries = 20;
// A launcher makes a few remarks as it starts, and then beats at most six times a second.
constexpr int first_remarks = 100;
constexpr base::Millis time_for_a_remark = 100ms;

// Beats and requests get an answer each, which would pile up before a runner that only repeats
// them.
bool says_too_much(Contact& contact, const protocol::Line& line) {
  if (const auto* request = std::get_if<protocol::Request>(&line.message)) {
    return request->id != contact.requests++;
  }
  return !line.attempt && ++contact.remarks > first_remarks + contact.heard / time_for_a_remark;
}

}  // namespace

Roster::Roster(boost::asio::io_context& loop, const Setup& setup, Handlers handlers)
    : loop_(loop),
      setup_(setup),
      handlers_(std::move(handlers)),
      members_(std::max<std::size_t>(setup.runners.size(), 1)) {
  for (RunnerId runner = 0; runner < members_.size(); ++runner) {
    members_[runner].name = setup.runners.empty() ? "localhost" : setup.runners[runner];
    open(runner);
  }
}

base::Millis Roster::now() const {
  return std::chrono::duration_cast<base::Millis>(std::chrono::steady_clock::now() - setup_.epoch);
}

bool Roster::any_alive() const {
  return std::ranges::any_of(members_, [](const Member& member) { return !!member.session; });
}

void Roster::open(RunnerId runner) {
  Member& member = members_[runner];
  member.retry_at.reset();
  member.opened = member.heard = now();
  member.session = std::make_unique<runner::Session>(
      loop_, setup_.runners.empty() ? "" : member.name, setup_.connection, setup_.runner,
      setup_.engine.runner_timeout,
      runner::Listener{[this, runner](std::string_view how) {
                         handlers_.inform(fmt::format("runner {}: {}", members_[runner].name, how));
                       },
                       [this, runner](std::string_view text) { hear(runner, text); },
                       [this, runner](const std::string& reason, bool is_clean) {
                         drop(runner, {reason, is_clean});
                       }});
  if (!survey_.empty()) send(runner, survey_);
}

void Roster::hear(RunnerId runner, std::string_view text) {
  Member& member = members_[runner];
  if (member.loss || member.has_left) return;
  protocol::Line line = protocol::decode(text, targets_);
  if (finishing_) return hear_farewell(runner, std::move(line));
  if (std::holds_alternative<protocol::ProjectSeen>(line.message)) return;
  member.heard = now();
  if (says_too_much(member, line)) {
    drop(runner, {"it floods the connection", false, true});
  } else if (const auto* beat = std::get_if<protocol::Beat>(&line.message)) {
    send(runner, protocol::encode(*beat));
  } else if (auto* refusal = std::get_if<protocol::Refusal>(&line.message)) {
    member.refusal = std::move(refusal->text);
  } else if (const auto* stopped = std::get_if<protocol::Stopped>(&line.message)) {
    // Once it is ready, Ansible's standard error is closed, and holds only old warnings.
    const bool is_refusal = !member.refusal.empty() && !member.ready;
    drop(runner, {is_refusal ? member.refusal : stopped->reason, true, is_refusal});
  } else if (const auto* garbage = std::get_if<protocol::Garbage>(&line.message);
             garbage != nullptr && !line.attempt) {
    drop(runner, {"it sent something that is not our protocol: " + garbage->reason, false, true});
  } else {
    handlers_.heard(runner, std::move(line));
  }
}

// A runner that has been told to leave has one more thing to say.
void Roster::hear_farewell(RunnerId runner, protocol::Line line) {
  if (!std::holds_alternative<protocol::ProjectSeen>(line.message)) return;
  members_[runner].has_left = true;
  handlers_.heard(runner, std::move(line));
}

void Roster::send(RunnerId runner, std::string line) {
  if (members_[runner].session && !finishing_) members_[runner].session->send(std::move(line));
}

void Roster::announce_targets(const std::vector<std::string>& targets) {
  targets_ = targets.size();
  survey_ = protocol::encode_survey(targets);
  for (RunnerId runner = 0; runner < members_.size(); ++runner) send(runner, survey_);
}

void Roster::drop(RunnerId runner, Loss loss) {
  Member& member = members_[runner];
  if (member.session && !member.loss) member.loss = std::move(loss);
}

void Roster::sweep() {
  for (RunnerId runner = 0; runner < members_.size(); ++runner) {
    Member& member = members_[runner];
    if (!member.loss) continue;
    const Loss loss = *member.loss;
    member.session.reset();
    if (!finishing_) {
      const base::Millis lease_end = member.heard + setup_.engine.runner_timeout + lease_margin;
      handlers_.lost(runner, loss, loss.is_clean ? now() : lease_end);
      if (member.has_joined && !loss.is_final && member.tries < most_tries) {
        member.retry_at = now() + std::min<base::Millis>(1s * (1 << member.tries++), longest_pause);
      }
    }
    static_cast<Contact&>(member) = {};
  }
}

void Roster::restart(RunnerId runner) {
  Member& member = members_[runner];
  if (!member.session || member.loss) return;
  static_cast<Contact&>(member) = {};
  open(runner);
}

void Roster::check() {
  const base::Millis time = now();
  for (RunnerId runner = 0; runner < members_.size() && !finishing_; ++runner) {
    const Member& member = members_[runner];
    const base::Millis limit =
        std::max(setup_.engine.runner_timeout, member.probe ? base::Millis{0} : shortest_start);
    if (member.session && time > member.heard + limit) {
      drop(runner, {fmt::format("silent for {}", base::format_duration(limit)), !member.probe});
    } else if (member.retry_at && time >= *member.retry_at) {
      open(runner);
    }
  }
}

void Roster::excuse(base::Millis span) {
  for (Member& member : members_) {
    member.opened += span;
    member.heard = std::min(member.heard + span, now());
  }
}

void Roster::part(Pump& pump) {
  finish();
  for (const auto limit = now() + longest_farewell; any_alive() && now() < limit; sweep()) {
    pump.turn(farewell_turn);
  }
  for (Member& member : members_) member.session.reset();
}

void Roster::finish() {
  if (std::exchange(finishing_, true)) return;
  for (Member& member : members_) {
    if (member.session && member.session->greeted()) {
      member.session->finish();
    } else {
      member.session.reset();
    }
  }
}

}  // namespace clushible::engine
