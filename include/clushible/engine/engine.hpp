// The runners of one run, and the event loop that drives them. The constructor starts to connect to
// all of them, and each call runs the loop until it has its answer: first the inventory, then the
// survey, then the run. Between calls no message is read, signals have their default effect, and
// runners wait.
//
// What stops a run before any host is touched throws `base::Error`, or `Interrupted`.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "clushible/base/error.hpp"
#include "clushible/connection/options.hpp"
#include "clushible/engine/client.hpp"
#include "clushible/engine/options.hpp"
#include "clushible/messages/callbacks.hpp"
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
  messages::Terminal terminal;                  // for the site's callbacks
  std::string home;                             // the runner whose view of the project counts
};

struct Interrupted {
  int signal = 0;
};

// Ansible has stopped before any task, as for a syntax error.
struct Refused : base::Error {
  Refused(base::Error error, std::string text, std::uint32_t exit_status)
      : base::Error(std::move(error)), said(std::move(text)), status(exit_status) {}
  std::string said;
  std::uint32_t status;
};

struct Ending {
  int signal = 0;            // that interrupted the run, if any
  std::uint32_t status = 0;  // of one ansible-playbook, as far as batches have come to their end
  bool callbacks_failed = false;
};

class Engine {
 public:
  // The client must outlive this.
  Engine(Setup setup, Client& client);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  // Waits briefly for the runners to clean up.
  ~Engine();

  // As the home runner has read it; if that is lost, as the first to parse the playbook has.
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

  // After the survey. Makes the others match the home runner's Ansible, or says why it is away.
  std::string follow_home();

  // Every runner, with the capacity of those that can be used. Those that have not answered after
  // `wait` have none, and join a run when they do.
  std::vector<schedule::Runner> runners(const schedule::Options& options, base::Millis wait);

  // Emits `start` just before the first host is touched, and no RunEnded.
  Ending run(events::RunStarted start, schedule::Job job);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace clushible::engine
