// What surrounds a run: when it may start, where its work may go, and who hears of it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clushible/base/duration.hpp"
#include "clushible/schedule/options.hpp"

namespace clushible::guard {

enum class OnLocked : std::uint8_t { fail, skip, wait };
enum class OutsideWindow : std::uint8_t { fail, skip, run };
enum class Transport : std::uint8_t { nfs, git };

// The entries of [[window]], [[placement]] and [[runner]], as they were written.
struct WindowRule {
  std::string days;       // "mon-fri,sun"; empty: every day
  std::string hours;      // "22:00-06:00"; empty: all day
  std::string time_zone;  // "America/Denver"; empty: this machine's
};
struct PlacementRule {
  std::string targets, primary, allowed;  // node sets
};
struct RunnerRule {
  std::string names;  // a node set
  std::uint32_t forks = 0;
};

struct SlurmOptions {
  bool enabled = false;   // implied by `partition`
  std::string partition;  // empty: the current allocation
  std::uint32_t nodes = 1;
  std::vector<std::string> options;  // further arguments of salloc
  base::Millis wait{600'000};        // for the allocation to be granted
};

struct Options {
  OnLocked on_locked = OnLocked::fail;
  base::Millis lock_timeout{0};  // zero: none
  std::vector<WindowRule> windows;
  OutsideWindow outside_window = OutsideWindow::fail;
  base::Millis random_delay{0};
  bool converge = false;
  std::optional<schedule::Share> tolerate_unreachable;
  std::optional<base::Millis> stale;  // the age at which a host's last success no longer counts
  bool skip_down = false;
  base::Millis wait_for_hosts{0};

  std::vector<std::string> waves;       // lists of groups
  std::string before_wave, after_wave;  // shell commands

  std::string syslog_socket;  // empty: $CLUSHIBLE_SYSLOG_SOCKET, or else /dev/log
  std::string log_file;
  std::string hook;  // a shell command
  base::Millis hook_timeout{60'000};

  std::vector<PlacementRule> placement;
  std::string topology;  // a ClusterShell topology.conf
  std::vector<RunnerRule> runner_limits;

  Transport transport = Transport::nfs;
  std::string git_ref;               // empty: HEAD
  std::vector<std::string> shipped;  // paths that are sent with the commit, as they are now
  SlurmOptions slurm;
};

}  // namespace clushible::guard
