// Every reason to work on only some hosts ends here: --stale, retry, --retries, --canary,
// --converge, apply, --waves, --drain, --skip-down, --on-locked skip, --within and holds.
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
  std::vector<HostId> down, locked;        // they do not answer; another run works on them
  std::vector<HostId> on_hold;             // they may be read, but not changed
  std::function<bool(HostId)> is_settled;  // whether the playbook would leave it as it is
  std::function<bool(HostId)> is_failing;  // whether it has dropped out with just these files
  std::function<bool(HostId)> is_rescued;  // or has gone through a `rescue`
  std::vector<std::vector<HostId>> waves;  // of the wanted hosts
  std::uint32_t canary = 0;
  bool has_retries = false;
  bool is_rolling = false;     // the hosts go in any passes and any order, as they become idle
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
  std::vector<HostId> first;  // they must not come in a later pass than any other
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
    awaits_locks,    // another run holds hosts that this one needs
    awaits_release,  // hosts that it needs are on hold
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

// The first `run_once` task that would change this host if it were tried again after the others.
// `done` are sorted, and have answered.
const messages::Tie* tie_led_by(const Plan& plan, HostId host, const std::vector<HostId>& done);

Plan plan_part(std::vector<messages::Tie> ties, const Part& part);

// Such as "site.yml:9: run_once".
std::string cite(const messages::Tie& tie);

}  // namespace clushible::schedule
