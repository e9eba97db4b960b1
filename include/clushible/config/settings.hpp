// All that a command is told, from flags, files and the environment. Each module owns its options
// struct, and the option table points at their fields.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "clushible/connection/options.hpp"
#include "clushible/engine/options.hpp"
#include "clushible/groups/options.hpp"
#include "clushible/hooks/options.hpp"
#include "clushible/journal/options.hpp"
#include "clushible/locks/options.hpp"
#include "clushible/logging/options.hpp"
#include "clushible/placement/options.hpp"
#include "clushible/project/options.hpp"
#include "clushible/report/options.hpp"
#include "clushible/runner/options.hpp"
#include "clushible/schedule/options.hpp"
#include "clushible/slurm/options.hpp"
#include "clushible/windows/options.hpp"

namespace clushible::config {

enum class LogLevel : std::uint8_t { debug, info, warning, error, critical };

// Node sets as they were written.
struct Selection {
  std::vector<std::string> targets, exclude;  // `-` is standard input
  std::vector<std::string> hostfiles;
  std::vector<std::string> hosts;  // further targets from an earlier run, which are no patterns
  bool all = false;
  std::vector<std::string> within;      // what the targets are a part of
  std::vector<std::string> bystanders;  // the same from an earlier run, which are no patterns
  std::vector<std::string> runners;
  std::vector<std::string> valid_targets;  // a target must be in each of them
  bool disable_validation = false;
  std::vector<std::string> protected_hosts;
  bool allow_protected = false;
  bool drops_unknown = false;  // hosts that the inventory lacks are left out, and are no error

  bool names_targets() const { return all || !targets.empty() || !hostfiles.empty(); }
};

enum class Drain : std::uint8_t { off, slurm };

// When a run starts, which of the selected targets it takes, and in which passes.
struct RolloutOptions {
  base::Millis random_delay{0};
  std::optional<base::Millis> stale;  // the age at which a host's last success no longer counts
  bool skip_down = false;
  base::Millis wait_for_hosts{0};
  bool converge = false;
  std::vector<std::string> waves;  // lists of groups
  std::optional<schedule::Share> tolerate_unreachable;
  Drain drain = Drain::off;
  std::optional<schedule::Share> max_drained;
};

struct HoldOptions {
  std::string reason;
  base::Millis span{0};  // zero: until the release
};

// The operations -x, -i and -X are among the operands, since their order counts.
struct NodesetOptions {
  bool fold = false, expand = false, count = false, regroup = false, sources = false;
  std::uint32_t list = 0, list_all = 0;  // how often -l and -L were given
  bool range_set = false, bare_groups = false, contiguous = false, last_axis = false;
  std::uint32_t split = 0, pick = 0;
  std::string separator = " ";
  std::string format, slice, axis, autostep;
};

// One value given to one entry of the option table.
struct Assignment {
  std::size_t option = 0;
  std::string value;
  std::string spelling;  // the flag as it was typed
};

struct CommandLine {
  std::string command;  // empty for a run
  std::vector<std::string> operands;
  std::vector<Assignment> assignments;
  bool is_ansibles = false;  // it alone says what is run, and files only say how
};

struct Settings {
  connection::Options connection;
  runner::Options runner;
  schedule::Options schedule;
  engine::Options engine;
  groups::Options groups;
  hooks::Options hooks;
  locks::Options locks;
  logging::Options logging;
  placement::Options placement;
  project::Options project;
  slurm::Options slurm;
  windows::Options windows;
  journal::Options journal;
  report::Options report;
  report::View view;
  Selection selection;
  RolloutOptions rollout;
  NodesetOptions nodeset;
  HoldOptions hold;

  bool help = false, help_all = false, version = false, dump_template = false;
  bool dry_run = false, partition_only = false;
  std::uint32_t verbose = 0;
  std::string config_file;  // the site's file that was read, if any
  std::string cluster;
  LogLevel log_level = LogLevel::warning;
  bool fail_on_change = false;

  CommandLine line;
  std::map<std::size_t, std::string> origins;       // by table entry; none for a default
  std::map<std::size_t, std::string> rule_origins;  // by rule table
  std::vector<std::string> warnings;                // about the files; `main` prints them
};

}  // namespace clushible::config
