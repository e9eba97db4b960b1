// Every reason to work on only some hosts ends here: --stale, retry, --retries, --canary,
// --converge, apply, --waves, --skip-down, --on-locked skip and --within.
//
// Each host that is worked on must end as in a run on all. So the others stay in the play as
// bystanders, which can be read. Where reading is not enough, the plan takes them in or refuses.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "clushible/events/event.hpp"
#include "clushible/messages/survey.hpp"

namespace clushible::schedule {

using events::HostId;

// Hosts are indexes into the whole, and each list is sorted.
struct Part {
  std::vector<HostId> wanted;
  std::vector<HostId> down, held;          // they do not answer; another run has locked them
  std::function<bool(HostId)> is_settled;  // whether the playbook would leave it as it is
  std::function<bool(HostId)> is_failing;  // whether it has dropped out with just these files
  std::vector<std::vector<HostId>> waves;  // of the wanted hosts
  std::uint32_t canary = 0;
  bool has_retries = false;
  bool is_unattended = false;  // so it takes hosts in, where a run by hand is refused
};

// Hosts that a part cannot do without.
struct Demand {
  messages::Tie tie;
  std::vector<HostId> hosts;
  bool are_failing = false;  // and only a run can tell where they drop out
};

struct Plan {
  std::vector<messages::Tie> ties;
  std::vector<HostId> hosts;  // to work on, canaries first
  std::uint32_t canary = 0;
  std::vector<HostId> in_every_pass;
  std::vector<HostId> down;
  std::vector<HostId> leaders;  // they may run a `run_once` task, and must be locked for it
  bool has_passes = false;
  std::string unrepeatable;  // why a host cannot be tried again alone; empty if it can

  std::vector<Demand> taken_in;
  enum class Verdict : std::uint8_t {
    go,
    lacks_hosts,  // which a run by hand does not take in unasked
    needs_one_pass,
    awaits_locks,  // another run holds hosts that this one needs
  };
  Verdict verdict = Verdict::go;
  Demand unmet;

  // Then every host of the whole is in each pass.
  bool reads_others() const;
  // Else only these must be, for the run to stop where the whole would. They are sorted.
  std::vector<HostId> witnesses() const;
};

// The hosts on which `run_once` tasks may run. `down` is sorted, and so is the result.
std::vector<HostId> leaders_of(const std::vector<messages::Tie>& ties,
                               const std::vector<HostId>& down);

// The first tie for which one of these hosts, which have failed, cannot be a bystander.
const messages::Tie* tie_to_failed(const Plan& plan, const std::vector<HostId>& failed);

Plan plan_part(std::vector<messages::Tie> ties, const Part& part);

// Such as "site.yml:9: run_once".
std::string cite(const messages::Tie& tie);

}  // namespace clushible::schedule
