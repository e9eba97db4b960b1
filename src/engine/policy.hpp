// The engine's decisions about runners and hosts, as functions without I/O.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/base/error.hpp"
#include "clushible/protocol/messages.hpp"
#include "clushible/schedule/partition.hpp"

namespace clushible::engine {

// Counts the lines of one session that belong to no batch. Heartbeats and requests get an answer
// each, and those would pile up if a broken runner sent them in a loop.
class FloodDetector {
 public:
  // Whether the line is one too many, or a request out of sequence. `now` counts from the start of
  // the run.
  bool is_flooding(const protocol::Line& line, base::Millis now);

 private:
  std::uint64_t next_request_ = 0;
  base::Millis::rep other_lines_ = 0;
};

// How long a runner may be silent before it is lost.
base::Millis silence_limit(base::Millis runner_timeout, bool has_sent_probe);

// The pause before connecting to a lost runner again, after `tries` earlier reconnects. Nothing
// once it is given up.
std::optional<base::Millis> reconnect_delay(unsigned tries);

// How long the start of the job waits for runners that have not answered yet.
base::Millis wait_for_runners(const schedule::Job& job);

// Whether a task with this action logs in to its host.
bool logs_in(std::string_view action);

// Whether to read the boot id of a host that has ended. No host is logged in to that the playbook
// did not log in to itself, or that has stopped answering.
bool wants_boot_id(events::HostState state, bool has_logged_in);

struct RunnerFailure {
  std::string runner, reason;
  std::uint32_t status = 0;  // Ansible's, if it has stopped with `reason`
};

// Why no runner is left. Equal reasons are given once, and Ansible's own error hides all others.
[[noreturn]] void throw_no_runner(const std::vector<RunnerFailure>& failures, bool is_local);

}  // namespace clushible::engine
