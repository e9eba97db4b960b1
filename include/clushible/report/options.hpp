// What is shown of a run, and where.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clushible/base/duration.hpp"

namespace clushible::report {

enum class Color : std::uint8_t { automatic, always, never };

struct Options {
  bool collate = true;             // equal output goes under one folded node set
  bool coll_header = true;         // `nodeset: text` lines; if false, clubak's header blocks
  std::vector<std::string> files;  // each ending chooses a format
  std::string events;              // a file for JSON lines; `-` is standard output
  Color color = Color::automatic;
  bool quiet = false;  // nothing is printed when all is well
};

// What the commands that read journals are asked for.
struct View {
  std::vector<std::string> hosts;     // node sets
  std::vector<std::string> states;    // each may be a list with commas
  std::string task;                   // a part of its name
  bool bare = false;                  // only the hosts, as a node set
  std::uint32_t last = 0;             // so many runs; zero is a screenful, or all for a pipe
  bool once = false;                  // one look at a run in progress
  bool drifted = false;               // only hosts on which a check found drift
  std::optional<base::Millis> stale;  // only hosts that have not converged for this long
  bool json = false;
  bool full = false;  // also the whole results
};

}  // namespace clushible::report
