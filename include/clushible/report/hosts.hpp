// The state of hosts as `clushible hosts` prints it; see docs/fleet.md and docs/outputs.md.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "clushible/base/style.hpp"
#include "clushible/events/hold.hpp"
#include "clushible/fleet/fleet_state.hpp"

namespace clushible::report {

// The hosts to show for one playbook.
struct HostListing {
  fleet::PlaybookKey playbook;
  const fleet::PlaybookRecords* records = nullptr;
  std::vector<std::string> hosts;
  std::set<std::string> behind;  // the project has changed since their last success
  std::set<std::string> outdated_readers;
  std::string bad_commit;  // a sentence, if cron avoids one
};

std::string hosts_text(const std::vector<HostListing>& listings,
                       const std::vector<events::Hold>& holds, base::Paint paint);
std::string hosts_json(const std::vector<HostListing>& listings,
                       const std::vector<events::Hold>& holds);

}  // namespace clushible::report
