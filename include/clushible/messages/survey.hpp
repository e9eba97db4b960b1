// What runners find out before any task runs: about themselves, and about the playbook.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace clushible::messages {

struct Probe {
  double cores = 0;  // a fraction under a CPU quota
  std::uint64_t memory = 0;
  std::uint64_t descriptors = 0;
  double speed = 0;  // of one core, comparable between runners
  // The processes and threads that it may still start.
  std::uint64_t processes = ~0U;
};

// What a run must do about a hazard.
enum class Remedy : std::uint8_t {
  notice,   // a play on localhost, which is not a target, is skipped
  home,     // the home runner must be there
  order,    // hosts may have to wait until the others have come as far
  meeting,  // all batches meet
  whole,    // nothing but a single batch gives the right result
};
constexpr auto remedy_names =
    std::to_array<std::string_view>({"notice", "home", "order", "meeting", "whole"});

// A place where hosts can observe each other. survey/causes.py has the kinds and their texts.
struct Hazard {
  Remedy remedy = Remedy::meeting;
  std::string where;  // file:line
  std::string what;
  std::string cause;  // the variable or the template through which a task has it, if any
  std::string kind, consequence;
  bool counts_failures = false;  // one host's failure may stop the others
};

// What a tie asks of a host that a pass does not work on.
enum class Need : std::uint8_t {
  nothing,  // it can be read as it is
  settled,  // it is read after tasks that change it, so it must be up to date
  worked,   // only its own run of the playbook gives what is read
};
constexpr auto need_names = std::to_array<std::string_view>({"nothing", "settled", "worked"});

// For a tie that gives no value: how many of its hosts must fail for the run to stop.
enum class Stops : std::uint8_t { never, at_any, at_share, at_all };
constexpr auto stops_names =
    std::to_array<std::string_view>({"never", "at_any", "at_share", "at_all"});

// A place where a host's result depends on other hosts, which must so be in the play.
struct Tie {
  std::string where;  // file:line
  std::string what;   // such as "the facts in hostvars"
  Need need = Need::nothing;
  bool minds_down = false;           // the result depends on which hosts answer
  bool is_once = false;              // a task runs on one of `hosts` for all
  bool takes_first = false;          // only the first of them that is left counts
  std::vector<std::uint32_t> hosts;  // in their play's order
  bool minds_failed = false;         // the result depends on which of them fail
  Stops stops = Stops::never;
  bool changes = false;  // a task that runs once may change the host on which it runs
  // If there are any: `hosts` delegate a task to these. The need then holds only while one of these
  // is worked on, and in any pass.
  std::vector<std::uint32_t> delegates;
  bool yields_to_holds = false;  // a host on hold is used as it is
};

// How much of Ansible's private API a runner can rely on.
enum class RunnerMode : std::uint8_t {
  full,
  unaccelerated,
  basic,  // none: it cannot survey a playbook, or share a run with other batches
};
constexpr std::array<std::string_view, 3> runner_mode_names{"full", "unaccelerated", "basic"};

struct Ansible {
  std::string version;
  RunnerMode mode = RunnerMode::full;
  std::string reason;   // why the mode is not the full one
  std::string hashing;  // equal where Python gives the members of a set in the same order
};

struct Survey {
  std::vector<Hazard> hazards;
  std::uint32_t forks = 0;   // from the site's Ansible settings; zero if they say nothing
  std::uint32_t tasks = 0;   // about how many a target has
  Ansible ansible;           // of the runner that made it
  bool may_delegate = true;  // a task of one host may run on another, other than localhost
  std::string listing;       // what Ansible printed, if it was asked for a listing
  std::vector<Tie> ties;
  // Under `Inquiry::compares`: the hosts that may run each role, by its folder. Others are unknown.
  std::map<std::string, std::vector<std::uint32_t>> roles;
  bool reads_inventory = true;  // a host may read another's inventory variables
  std::vector<std::pair<std::string, std::string>> handlers;  // each one's name and play
  bool uses_sets = false;      // through a filter such as `difference`
  bool has_callbacks = false;  // other than Ansible's default, or a log file
  // Digests of what Ansible loads, in the project and outside it, by what a message calls each.
  // An empty one matches any, as for a shared file that has changed since the run began.
  std::map<std::string, std::string> loaded;
  std::string view;  // of the project. Only batches read it.
};

// "2.14" of Ansible's "2.14.3".
inline std::string release_of(const std::string& version) {
  return version.substr(0, version.find('.', version.find('.') + 1));
}

}  // namespace clushible::messages
