// Has the runners probe targets: all at once before a run, and each as it ends, for its boot id.
//
// Every host that is asked for gets one answer, which is `unknown` if no runner gave any in time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "clushible/messages/host_probe.hpp"
#include "runner_pool.hpp"

namespace clushible::engine {

class HostProber {
 public:
  using Answered = std::function<void(const std::string& host, messages::HostProbe)>;

  explicit HostProber(RunnerPool& pool) : pool_(pool) {}

  // With new logins, from runners that the placement rules allow.
  void probe_all(const std::vector<std::string>& hosts, const schedule::Options& options,
                 Answered answered);
  // With a short timeout, over the runner's existing connection to the host if there is one.
  void probe_ended(RunnerId runner, const std::string& host, Answered answered);

  void handle(RunnerId runner, protocol::HostsProbed answer);
  void lose(RunnerId runner);
  // Sends the queued probes. Unless `is_urgent`, those of ended hosts go out at most once a second.
  void advance(bool is_urgent);
  bool is_busy() const { return !unplaced_.empty() || !ended_.empty() || !requests_.empty(); }

 private:
  using Hosts = std::map<std::string, Answered>;
  struct Request {
    RunnerId runner = 0;
    Hosts hosts;
    bool is_fresh = false;
    base::Millis deadline{0};
  };

  void place();
  void send(RunnerId runner, Hosts hosts, bool is_fresh);

  RunnerPool& pool_;
  schedule::Options options_;
  Hosts unplaced_;
  std::map<RunnerId, Hosts> ended_;
  std::map<std::uint32_t, Request> requests_;
  std::uint32_t next_id_ = 0;
  base::Millis asked_at_{0}, next_ended_probes_{0};
};

}  // namespace clushible::engine
