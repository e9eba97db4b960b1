// Each runner's life: reached, probed, heard from, lost, and reached again.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "clushible/engine/fleet.hpp"
#include "clushible/protocol/messages.hpp"
#include "clushible/runner/session.hpp"
#include "pump.hpp"

namespace clushible::engine {

using schedule::RunnerId;

struct Loss {
  std::string reason;
  bool is_clean = false;  // none of its batches can still be running
  bool is_final = false;  // another try would end the same way
};

// What is known from one session.
struct Contact {
  std::unique_ptr<runner::Session> session;
  std::optional<model::Probe> probe;
  std::optional<model::ProjectListed> project;
  model::Ansible ansible;
  std::string refusal;
  bool parsed = false, ready = false, has_left = false;
  std::uint64_t requests = 0;     // which the launcher numbers
  base::Millis::rep remarks = 0;  // its other lines that belong to no batch
  base::Millis opened{0}, heard{0};
  std::optional<Loss> loss;  // found, but not yet acted on
};

struct Member : Contact {
  std::string name;
  bool has_joined = false;
  unsigned tries = 0;  // to reach it again
  std::optional<base::Millis> retry_at;
};

class Roster {
 public:
  struct Handlers {
    std::function<void(RunnerId, protocol::Line)> heard;
    // Its batches may go on until `safe_at`. The member still holds what its session told.
    std::function<void(RunnerId, const Loss&, base::Millis safe_at)> lost;
    std::function<void(std::string_view)> inform;
  };

  Roster(boost::asio::io_context& loop, const Setup& setup, Handlers handlers);

  base::Millis now() const;
  std::vector<Member>& members() { return members_; }
  Member& operator[](RunnerId runner) { return members_[runner]; }
  bool any_alive() const;
  base::Millis timeout() const { return setup_.engine.runner_timeout; }

  void send(RunnerId runner, std::string line);
  // To every runner, now and whenever it is reached again.
  void announce_targets(const std::vector<std::string>& targets);
  // Takes effect at the next `sweep`; the first reason counts.
  void drop(RunnerId runner, Loss loss);
  void sweep();
  // Starts afresh on a runner that has had no batch. Not for the one that is being heard.
  void restart(RunnerId runner);
  // Notices silence, and tries lost runners again.
  void check();
  // For time in which the controller itself did not listen.
  void excuse(base::Millis span);
  // Tells the runners to leave, and waits briefly for them to clean up.
  void part(Pump& pump);

 private:
  void finish();
  void open(RunnerId runner);
  void hear(RunnerId runner, std::string_view text);
  void hear_farewell(RunnerId runner, protocol::Line line);

  boost::asio::io_context& loop_;
  const Setup& setup_;
  Handlers handlers_;
  std::vector<Member> members_;
  std::string survey_;
  std::size_t targets_ = 0;
  bool finishing_ = false;
};

}  // namespace clushible::engine
