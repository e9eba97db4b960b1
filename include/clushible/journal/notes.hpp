// Small files in notes/ of the state directory, which a run can do without. One that is missing or
// cannot be written is no error.
#pragma once

#include <string>
#include <string_view>

#include "clushible/journal/store.hpp"

namespace clushible::journal {

// Empty if there is none. `subject` is any text.
std::string read_note(const Store& store, std::string_view subject);
// An empty text removes it.
void write_note(const Store& store, std::string_view subject, std::string_view text);

}  // namespace clushible::journal
