// A result with holes where equal results still differ: the host's own name, a command's times and
// the name of Ansible's temporary directory. Filling the holes gives back every byte.
//
// Journals depend on where the holes are cut, so any change here needs a new format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/model/event.hpp"

namespace clushible::model {

struct Stencil {
  Detail detail;                    // without the task's name
  std::vector<std::string> values;  // of the holes that are not the host's name, in order
};

// Nothing if a text holds a byte that marks a hole, which UTF-8 never does.
std::optional<Stencil> stencil_of(const Detail& detail, std::string_view host);

// Nothing if the values do not fit the holes.
std::optional<Detail> filled(Detail stencil, std::string_view host,
                             const std::vector<std::string>& values);

// The length of all its texts.
std::size_t text_bytes(const Detail& detail);

}  // namespace clushible::model
