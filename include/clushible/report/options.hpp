// What is shown of a run, and where.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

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

}  // namespace clushible::report
