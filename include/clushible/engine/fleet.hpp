// The runners of one run, and the loop that drives them. They are reached at once when this is
// made, and each call drives the loop until it has its answer: first the inventory, then the
// survey, then the run. Between calls nothing is heard, signals have their usual effect, and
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
#include "clushible/model/host_probe.hpp"
#include "clushible/model/inventory.hpp"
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

struct Watcher {
  std::function<void(const model::Event&)> event;
  std::function<void(base::Millis now)> tick;
  std::function<void(std::string_view)> inform;  // for -v
  std::function<void(bool)> asking;              // while a question is on the terminal
  std::function<void()> interrupted;             // by the first Ctrl-C
  // A reason to start no more hosts. It is asked at each tick of a run.
  std::function<std::optional<std::string>()> why_closed;
  // What a runner saw of a shared project, before RunEnded. It may be left out.
  std::function<void(const std::string& runner, const std::string& listing,
                     const std::vector<std::string>& edited)>
      seen;
  // For a job that holds its hosts: asked at each tick at which none is at work, until it says
  // that the run is over or the run is cancelled.
  std::function<bool(schedule::Scheduler&, base::Millis now)> between_waves;
  // What a batch's Ansible has printed, under --raw.
  std::function<void(model::AttemptId, std::string_view runner, std::string_view lines)> printed;
  // Ansible has ended the host in good order, and its boot is recorded. It may be left out.
  std::function<void(model::HostId)> host_done;
};

struct Interrupted {
  int signal = 0;
};

class Fleet {
 public:
  Fleet(Setup setup, Watcher watcher);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;
  // Waits briefly for the runners to clean up.
  ~Fleet();

  // As the first runner to parse the playbook has read it.
  const model::Inventory& inventory();
  // The project's files, after `inventory`. A run tells of them as an event, without this wait.
  const model::ProjectListed& project();
  // Logs in to all of them at once, after `inventory`.
  model::HostProbes probe_hosts(const std::vector<std::string>& hosts,
                                const schedule::Options& options);
  // Keeps the runners, and --run-timeout, going meanwhile.
  void pause(base::Millis span);
  // Once, after `inventory`.
  const model::Survey& survey(const std::vector<std::string>& targets);

  // Every runner, with the capacity of those that can be used. Those that have not answered after
  // `patience` have none, and join a run when they do.
  std::vector<schedule::Runner> runners(const schedule::Options& options, base::Millis patience);

  // Gives the watcher `start` just before the first host is touched, and RunEnded at the end.
  void run(model::RunStarted start, schedule::Job job);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace clushible::engine
