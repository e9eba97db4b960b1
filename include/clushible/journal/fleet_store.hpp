// The fleet's state under a state directory: fleet/NAME.fleet, which outlives the journals.
//
// A file is written whole, under a new name, and never changed. Whoever finds journals that no file
// has yet writes one that holds all it could read, and only then removes its own older ones. So
// this needs no lock: a kill or a second writer leaves an extra file, which the next reader merges.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "clushible/fleet/fleet_state.hpp"
#include "clushible/journal/store.hpp"

namespace clushible::journal {

struct KnownFleet {
  fleet::FleetState state;            // with what runs in progress have finished
  std::set<std::string> saved;        // the ids of journals that it no longer needs
  std::vector<std::string> warnings;  // about files that had to be left out
  std::string refusal;                // why `state` cannot be trusted, as with a newer format
  std::string unsaved;                // why what was new could not be written
};

// Never throws. `finished` is a run whose journal is whole, and so need not be read again.
KnownFleet read_fleet(const Store& store, const state::RunState* finished = nullptr);

}  // namespace clushible::journal
