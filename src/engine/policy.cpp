#include "policy.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "clushible/events/names.hpp"
#include "clushible/nodeset/nodeset.hpp"

namespace clushible::engine {

using namespace std::chrono_literals;

bool FloodDetector::is_flooding(const protocol::Line& line, base::Millis now) {
  // A launcher sends a few lines as it starts, and then at most six heartbeats a second.
  constexpr int startup_lines = 100;
  constexpr base::Millis time_per_line = 100ms;
  if (const auto* request = std::get_if<protocol::Request>(&line.message)) {
    return request->id != next_request_++;
  }
  if (std::holds_alternative<protocol::Letter>(line.message)) return false;
  return !line.attempt && ++other_lines_ > startup_lines + now / time_per_line;
}

base::Millis silence_limit(base::Millis runner_timeout, bool has_sent_probe) {
  // A login and Python's start take their time, however short --runner-timeout is.
  constexpr base::Millis shortest_start = 10s;
  return has_sent_probe ? runner_timeout : std::max(runner_timeout, shortest_start);
}

std::optional<base::Millis> reconnect_delay(unsigned tries) {
  constexpr unsigned max_tries = 20;
  if (tries >= max_tries) return std::nullopt;
  return std::min<base::Millis>(1s * (1 << tries), 60s);
}

base::Millis wait_for_runners(const schedule::Job& job) {
  // Some hosts may have no other runner than the late one.
  if (!job.options.placement.empty()) return base::Millis::max();
  // A runner that comes late can steal uncoordinated hosts. Otherwise it gets no work.
  const bool can_add_runners = job.decision.flows() && job.options.nsets == 0 &&
                               job.options.distribution == schedule::Distribution::automatic;
  return can_add_runners ? 1s : 10s;
}

bool logs_in(std::string_view action) {
  constexpr auto without_login =
      std::to_array<std::string_view>({"add_host", "assert", "debug", "fail", "group_by", "include",
                                       "include_role", "include_tasks", "include_vars", "meta",
                                       "pause", "set_fact", "set_stats", "validate_argument_spec"});
  return std::ranges::count(without_login, action.substr(action.rfind('.') + 1)) == 0;
}

bool wants_boot_id(events::HostState state, bool has_logged_in) {
  return has_logged_in && (succeeded(state) || state == events::HostState::failed);
}

base::Error no_runner_error(const std::vector<RunnerFailure>& failures, bool is_local) {
  const auto refusal = std::ranges::find(failures, true, &RunnerFailure::is_refusal);
  if (refusal != failures.end()) {
    return base::Error("Ansible stopped on {} before any task:\n{}", refusal->runner,
                       refusal->reason);
  }
  if (is_local && !failures.empty()) {
    return base::Error("this machine cannot be the runner: {}", failures.front().reason);
  }
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const RunnerFailure& failure : failures) by_reason[failure.reason].push_back(failure.runner);
  std::string text;
  for (const auto& [reason, runners] : by_reason) {
    text += fmt::format("\n  {}: {}", nodeset::fold(runners), reason);
  }
  return base::Error("no usable runner{}", text);
}

}  // namespace clushible::engine
