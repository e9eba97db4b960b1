// Task names with their templates filled in, which can differ from host to host.
//
// A pattern is such a name with a mark in place of the host's own name.
#pragma once

#include <string>
#include <string_view>

namespace clushible::folding {

// `written` is the name before templating. If that already holds the host's name, nothing is
// marked.
std::string name_pattern(std::string_view name, std::string_view written, std::string_view host);

// With `<host>` for the mark if no host is given.
std::string spell_pattern(std::string_view pattern, std::string_view host = {});

// The words with which both begin and end, and `<...>` between them.
std::string common_pattern(std::string_view a, std::string_view b);

}  // namespace clushible::folding
