// The runners of one run, and the event loop that drives them. The constructor starts to connect to
// all of them, and each call runs the loop until it has its answer: first the inventory, then the
// survey, then the run. Between calls no message is read, signals have their default effect, and
// runners wait.
//
// What stops a run before any host is touched throws `base::Error`, or `Interrupted`.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/connection/options.hpp"
#include "clushible/engine/options.hpp"
#include "clushible/messages/host_probe.hpp"
#include "clushible/messages/inventory.hpp"
#include "clushible/runner/options.hpp"
#include "clushible/schedule/scheduler.hpp"

namespace clushible::engine {

struct Setup {
  std::vector<std::string> runners;  // empty: this machine
  connection::Options connection;
  runner::Options runner;
  Options engine;
  std::chrono::steady_clock::time_point epoch;  // from which events count
};

struct Callbacks {
  std::function<void(const events::Event&)> event;
  std::function<void(base::Millis now)> tick;
  std::function<void(std::string_view)> inform;  // for -v
  std::function<void(bool)> asking;              // while a question is on the terminal
  std::function<void()> interrupted;             // by the first Ctrl-C
  // A reason to start no more hosts. It is asked at each tick of a run.
  std::function<std::optional<std::string>()> why_closed;
  // A runner's listing of a shared project, before RunEnded. Optional.
  std::function<void(const std::string& runner, const std::string& listing,
                     const std::vector<std::string>& edited)>
      project_seen;
  // At any time, also before the run. Optional.
  std::function<void(const events::Digests&)> files_read;
  // For --waves: called at each tick at which no host is running, until it returns true or the run
  // is cancelled.
  std::function<bool(schedule::Scheduler&, base::Millis now)> between_waves;
  // What a batch's Ansible has printed, under --raw.
  std::function<void(events::AttemptId, std::string_view runner, std::string_view lines)> printed;
  // Ansible has finished with the host, and its boot id is recorded. Optional.
  std::function<void(events::HostId)> host_done;
  // Digests of what others may read of some hosts; empty for one that dropped out. Optional.
  std::function<void(const std::vector<std::pair<events::HostId, std::string>>&)> shared;
};

struct Interrupted {
  int signal = 0;
};

class Engine {
 public:
  Engine(Setup setup, Callbacks callbacks);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  // Waits briefly for the runners to clean up.
  ~Engine();

  // As the first runner to parse the playbook has read it.
  const messages::Inventory& inventory();
  // Waits for the listing of the project's files; call it after `inventory`. `run` emits the
  // listing as an event without waiting for it.
  const events::ProjectListed& project();
  // Logs in to all of them at once, after `inventory`.
  messages::HostProbes probe_hosts(const std::vector<std::string>& hosts,
                                   const schedule::Options& options);
  // Sleeps, but keeps answering heartbeats and checking --run-timeout.
  void pause(base::Millis span);
  // Once, after `inventory`.
  const messages::Survey& survey(const std::vector<std::string>& targets);

  // After the survey. Empty once that runner is ready; else why it cannot be used.
  std::string await_home(const std::string& name);

  // Every runner, with the capacity of those that can be used. Those that have not answered after
  // `wait` have none, and join a run when they do.
  std::vector<schedule::Runner> runners(const schedule::Options& options, base::Millis wait);

  // Emits `start` just before the first host is touched, and RunEnded at the end.
  void run(events::RunStarted start, schedule::Job job);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace clushible::engine
