// Follows a run's events to see when Ansible is done with a host. It then reads the host's boot id,
// since a playbook may reboot it, and calls `Client::host_done`.
#pragma once

#include <vector>

#include "host_prober.hpp"

namespace clushible::engine {

class HostCompletion {
 public:
  HostCompletion(RunnerPool& pool, HostProber& prober, Client& client,
                 const std::vector<std::string>& targets, bool records_boots);

  // Call it after `Client::event`.
  void handle(const events::Event& event);

 private:
  void add(const std::vector<std::string>& hosts);
  void take(events::AttemptId attempt, const std::vector<events::HostId>& hosts);
  void end(const events::HostEnded& ended);

  RunnerPool& pool_;
  HostProber& prober_;
  Client& client_;
  std::vector<std::string> targets_;
  const bool records_boots_;
  std::vector<RunnerId> runner_of_attempt_, runner_of_host_;
  std::vector<bool> task_connects_, host_connected_;
};

}  // namespace clushible::engine
