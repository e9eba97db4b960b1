// The fleet's state as bytes; docs/internals/formats.md describes the format.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "clushible/fleet/fleet_state.hpp"

namespace clushible::journal {

struct FleetFile {
  std::map<std::string, std::uint64_t> journals;  // those that are in it, by id, with their sizes
  fleet::FleetState state;
  bool operator==(const FleetFile&) const = default;
};

std::string encode(const FleetFile& file);

// Adds the file to `into`. If it is cut or damaged, adds nothing and returns false. Throws
// `base::Error` for a newer format; `name` is for that message.
bool decode(std::string_view bytes, std::string_view name, FleetFile& into);

}  // namespace clushible::journal
