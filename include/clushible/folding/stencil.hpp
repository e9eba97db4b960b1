// A result with placeholders ("holes") for the parts in which otherwise equal results differ: the
// host's name, a command's times and Ansible's temporary directory. Filling the holes restores
// every byte.
//
// Journals depend on where the holes are cut, so any change here needs a new format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/events/event.hpp"

namespace clushible::folding {

struct Stencil {
  events::Detail detail;            // without the task's name
  std::vector<std::string> values;  // of the holes that are not the host's name, in order
};

// Nothing if a text holds a byte that marks a hole, which UTF-8 never does.
std::optional<Stencil> stencil_of(const events::Detail& detail, std::string_view host);

// Nothing if the values do not fit the holes.
std::optional<events::Detail> filled(events::Detail stencil, std::string_view host,
                                     const std::vector<std::string>& values);

// The length of all its texts.
std::size_t text_bytes(const events::Detail& detail);

}  // namespace clushible::folding
