// The results worth reporting, grouped as they arrive: hosts that say the same share one finding.
//
// A repeated result costs four bytes a host. Distinct texts are kept up to a budget for each task
// and one for the run; beyond it, a result is filed under its task and outcome without its text,
// which stays in the journal. Failures have a budget of their own, so chatter cannot displace them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "clushible/model/event.hpp"
#include "clushible/model/wording.hpp"

namespace clushible::model {

using FindingId = std::uint32_t;  // an index into Findings::all

struct Finding {
  TaskId task = 0;  // for a warning, the first task that gave it
  Outcome outcome = Outcome::ok;
  bool warning = false;  // then the message is the warning
  bool omitted = false;  // its hosts said various things that were not kept
  Wording wording;
  std::uint32_t hosts = 0;
};

// A finding with its hosts, in the order of the targets.
struct Group {
  const Finding* finding = nullptr;
  std::vector<HostId> hosts;
};

class Findings {
 public:
  static constexpr std::size_t task_budget = std::size_t{4} << 20;
  static constexpr std::size_t run_budget = std::size_t{24} << 20;

  Findings() = default;
  explicit Findings(const RunStarted& run);

  // Where the result went, if it was worth reporting.
  std::optional<FindingId> add(const TaskFinished& result, std::string_view host_name);

  // Takes the host out of all its findings, as it starts afresh.
  void forget(HostId host);

  // In the order of their first host's result; some may have lost all their hosts.
  const std::vector<Finding>& all() const { return findings_; }

  // By task, and within a task the largest first. Valid until the next `add`.
  std::vector<Group> groups() const;

 private:
  FindingId file(HostId host, Finding finding);
  FindingId find_or_add(Finding finding);
  bool afford(const Finding& finding, std::size_t key_bytes);

  VariableFinder finder_;
  std::vector<Finding> findings_;
  std::unordered_map<std::string, std::vector<FindingId>> by_skeleton_;
  std::vector<std::vector<FindingId>> by_host_;  // each sorted
  struct Spent {
    std::size_t run = 0;
    std::unordered_map<TaskId, std::size_t> tasks;
  };
  Spent on_failures_, on_others_;
};

}  // namespace clushible::model
