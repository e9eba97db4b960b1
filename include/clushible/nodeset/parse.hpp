// ClusterShell's node set language; see clushible-nodeset(7). A pattern is read and measured, with
// all its groups, before any name is made, so one beyond the limits costs no time and no memory.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/nodeset/nodeset.hpp"

namespace clushible::nodeset {

namespace limits {
constexpr std::size_t names = 5'000'000;  // a name counts each time that it is mentioned
constexpr std::size_t bytes = 256'000'000;
constexpr std::size_t name_length = 1024;
constexpr std::size_t number_length = 36;  // of a number in a range
constexpr std::size_t group_depth = 64;
constexpr std::size_t groups = 100'000;
constexpr std::size_t wildcard_matches = 100'000'000;  // masks times hosts
}  // namespace limits

// What a group stands for: the union of `patterns` and `names`.
struct Members {
  std::string source;  // where groups in `patterns` that name no source are looked up
  std::vector<std::string> patterns;
  std::vector<std::string> names;  // taken as they are
};

// An empty `source` is the default one. What cannot be answered throws `base::Error`.
class GroupResolver {
 public:
  virtual ~GroupResolver() = default;
  virtual Members group(const std::string& source, const std::string& name) = 0;  // @source:name
  virtual Members all(const std::string& source) = 0;   // @source:*, and the range of wildcards
  virtual Members list(const std::string& source) = 0;  // @@source
};

// These throw `base::Error`, pointing at the place. A blank pattern is the empty set.
NodeSet parse(std::string_view pattern, GroupResolver& resolver);
NodeSet parse(std::string_view pattern);  // groups and wildcards are errors

// The union of patterns that are each evaluated by themselves, such as the lines of a host list.
NodeSet parse_union(std::vector<std::string> patterns, GroupResolver& resolver);

// Throws what `parse` would for bad syntax or size, without looking up any group.
void check_syntax(std::string_view pattern);

}  // namespace clushible::nodeset
