// What a report needs beyond the run's own events.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "clushible/events/hold.hpp"
#include "clushible/fleet/fleet_state.hpp"

namespace clushible::report {

struct Context {
  bool live = false;               // the run is still in progress
  bool recorded = true;            // its journal is whole, so `show` and `retry` can use it
  bool whole_run = true;           // not narrowed to some hosts
  bool has_own_status = true;      // the process does not exit with Ansible's
  std::string run;                 // how a command names it, if not by its id
  std::vector<std::string> flags;  // what such a command needs to find the journal
  std::optional<std::int64_t> last_success_ms;    // of an earlier run of the same playbook
  const fleet::PlaybookRecords* fleet = nullptr;  // what all runs of it have left, if known
  std::vector<events::Hold> holds;
  // Gives each event of the journal, which alone has the whole results. Empty if there is none.
  std::function<void(const std::function<void(const events::Event&)>&)> read_journal;
  bool has_whole_results = false;  // the report shows them, and need not say where they are
};

}  // namespace clushible::report
