// All that the engine tells and asks its caller. It calls from its event loop, so none of these may
// wait. By default each does nothing.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "clushible/events/event.hpp"
#include "clushible/messages/callbacks.hpp"
#include "clushible/schedule/scheduler.hpp"

namespace clushible::engine {

class Client {
 public:
  using Names = std::vector<std::string>;
  using HostDigests = std::vector<std::pair<events::HostId, std::string>>;

  Client() = default;
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  virtual ~Client() = default;

  virtual void event(const events::Event& /*event*/) {}
  // Several times a second.
  virtual void tick(base::Millis /*now*/) {}
  // For -v.
  virtual void inform(std::string_view /*text*/) {}
  // While a question is on the terminal.
  virtual void asking(bool /*is_asking*/) {}
  // By the first Ctrl-C.
  virtual void interrupted() {}
  // What a batch's Ansible has printed, under --raw.
  virtual void printed(events::AttemptId /*attempt*/, std::string_view /*runner*/,
                       std::string_view /*lines*/) {}
  // What the site's callbacks have printed. False while some is unwritten; it is then called with
  // no text at each tick.
  virtual bool output(const messages::CallbackOutput& /*output*/) { return true; }

  // The project files that a runner has seen change, as it shuts down.
  virtual void files_edited(const Names& /*paths*/) {}
  // At any time, also before the run.
  virtual void files_read(const events::Digests& /*files*/) {}
  // Ansible has finished with the host, and its boot id is recorded.
  virtual void host_done(events::HostId /*host*/) {}
  // Of what others may read of some hosts; empty for one that dropped out.
  virtual void shared(const HostDigests& /*digests*/) {}

  // A reason to start no more hosts. It is asked at each tick of a run.
  virtual std::optional<std::string> why_closed() { return {}; }
  // For a job that holds its hosts: asked at each tick at which none is running, until it is true.
  virtual bool between_waves(schedule::Scheduler& /*scheduler*/, base::Millis /*now*/) {
    return true;
  }
  // Throws `base::Error` unless these hosts, which the playbook has added, may be worked on.
  virtual void admit(const Names& /*hosts*/) {}
};

}  // namespace clushible::engine
