// How a run is split. The user asks for one of these, `schedule::decide` settles it, and each batch
// is told the same value.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace clushible::messages {

enum class Split : std::uint8_t {
  exact,        // hosts wait for each other wherever the playbook could notice their order
  free,         // only at hazards
  lockstep,     // at every task
  independent,  // each batch is a plain run of its own
  none,         // one batch
};
constexpr auto split_names =
    std::to_array<std::string_view>({"exact", "free", "lockstep", "independent", "none"});

// Whether each batch is a part of one run, and so has all of its hosts in the play.
constexpr bool is_shared(Split split) {
  return split < Split::independent;
}

}  // namespace clushible::messages
