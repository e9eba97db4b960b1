// Follows a run's events to see when Ansible is done with a host. Its boot id is then asked for,
// since a playbook may reboot it, and after that the watcher hears that the host is done.
#pragma once

#include <vector>

#include "host_prober.hpp"

namespace clushible::engine {

class HostEndings {
 public:
  HostEndings(Roster& roster, HostProber& prober, const Watcher& watcher,
              std::vector<std::string> targets, bool records_boots);

  // After the watcher has had it.
  void hear(const model::Event& event);

 private:
  void take(model::AttemptId attempt, const std::vector<model::HostId>& hosts);
  void end(const model::HostEnded& ended);

  Roster& roster_;
  HostProber& prober_;
  const Watcher& watcher_;
  const std::vector<std::string> targets_;
  const bool records_boots_;
  std::vector<RunnerId> runner_of_attempt_, runner_of_host_;
  std::vector<bool> task_connects_, host_connected_;
};

}  // namespace clushible::engine
