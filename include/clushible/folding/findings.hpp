// The results worth reporting, grouped as they arrive: hosts with equal output share one finding.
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
#include <utility>
#include <vector>

#include "clushible/events/event.hpp"
#include "clushible/folding/folded_text.hpp"

namespace clushible::folding {

using events::HostId;
using events::TaskId;

using FindingId = std::uint32_t;  // an index into Findings::all

struct Finding {
  TaskId task = 0;  // for a warning, the first task that gave it
  events::Outcome outcome = events::Outcome::ok;
  bool warning = false;  // then the message is the warning
  bool omitted = false;  // over the budget, so its hosts' texts were not kept
  FoldedText folded;
  std::uint32_t hosts = 0;
};

// A finding with its hosts, in the order of the targets.
struct Group {
  const Finding* finding = nullptr;
  std::vector<HostId> hosts;
};

struct NamedGroup {
  const Finding* finding = nullptr;
  std::vector<HostId> hosts;
  std::string name;  // a pattern (task_names.hpp); empty for the task's name as it is written
};

class Findings {
 public:
  static constexpr std::size_t task_budget = std::size_t{4} << 20;
  static constexpr std::size_t run_budget = std::size_t{24} << 20;

  Findings() = default;
  explicit Findings(const events::RunStarted& run);

  // Returns the result's finding, unless it is not worth reporting. `task_name` is a pattern
  // (task_names.hpp), or empty.
  std::optional<FindingId> add(const events::TaskFinished& result, std::string_view host_name,
                               const std::string& task_name = {});

  // Whether the journal has the whole result of some failure.
  bool has_whole_failure() const { return has_whole_failure_; }

  // When the run has gained targets.
  void set_hosts(const events::RunStarted& run);

  // Removes the host from its findings when it is retried. Those of changes stay.
  void forget(HostId host);

  // In the order of their first host's result; some may have lost all their hosts.
  const std::vector<Finding>& all() const { return findings_; }

  // By task, and within a task the largest first. Valid until the next `add`.
  std::vector<Group> groups() const;
  // As `groups`, but split by templated task name: a group for each name, and one for all the names
  // that only a single host has.
  std::vector<NamedGroup> named_groups() const;

 private:
  using NameId = std::uint32_t;  // an index into `names_`

  void add_name(HostId host, FindingId finding, const std::string& name);
  std::vector<NamedGroup> split_by_name(const Group& whole,
                                        std::vector<std::pair<NameId, HostId>> named) const;
  std::string key_of(const Finding& finding) const;
  FindingId file(HostId host, Finding finding);
  FindingId find_or_add(Finding finding);
  bool charge_budget(const Finding& finding, std::size_t key_bytes);

  VolatileFinder finder_;
  std::vector<Finding> findings_;
  std::unordered_map<std::string, std::vector<FindingId>> by_skeleton_;
  std::vector<std::vector<FindingId>> by_host_;  // each sorted
  struct Spent {
    std::size_t run = 0;
    std::unordered_map<TaskId, std::size_t> tasks;
  };
  Spent on_failures_, on_others_;
  std::vector<std::string> names_{""};
  std::unordered_map<std::string, NameId> name_ids_;
  std::vector<std::vector<std::pair<FindingId, NameId>>> names_by_host_;
  std::size_t name_bytes_ = 0;
  bool of_facts_ = false;  // then each item is a finding, and only equal values fold
  bool has_whole_failure_ = false;
};

}  // namespace clushible::folding
