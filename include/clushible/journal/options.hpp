// Where runs are recorded, and for how long.
#pragma once

#include <cstdint>
#include <string>

namespace clushible::journal {

struct Options {
  std::string state_dir;  // empty: see `state_directory`
  std::string group;      // whose members may read what runs record; empty: nobody's
  std::string by;         // whose runs are meant: a user or `cron`; empty: this person's
  bool is_kept = true;    // if not, the run leaves no journal
  // A run is pruned once it is beyond any of these. Zero is no limit.
  std::uint32_t keep_days = 90;
  std::uint32_t keep_runs = 2000;
  std::uint32_t keep_megabytes = 2048;
};

}  // namespace clushible::journal
