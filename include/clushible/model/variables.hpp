// Finds the parts of a text that may differ between hosts which say the same thing: temporary
// paths, readings of a clock, and the names and addresses of targets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace clushible::model {

struct Variable {
  enum class Kind : char {
    temporary,  // the random part of a path
    stamp,      // a time whose place shows that it only says when the text was made
    clock,      // a time that might also be a setting
    name,       // a target's name, whole or up to its first dot
    address,    // an IP address that could not be reached, with its port
  };
  Kind kind = Kind::temporary;
  std::size_t begin = 0, length = 0;
};

// What a text is decides how sure we can be that a time in it is only a stamp, and
// that an address in it is only the host's own.
enum class Genre : std::uint8_t { complaint, unreachable, output, diff };

class VariableFinder {
 public:
  VariableFinder() = default;
  VariableFinder(const std::vector<std::string>& targets, std::int64_t unix_seconds);

  // In the order of the text; they do not overlap.
  std::vector<Variable> find(std::string_view text, Genre genre) const;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::size_t name_length(std::string_view text) const;
  std::size_t epoch_length(std::string_view text) const;

  std::unordered_set<std::string, Hash, std::equal_to<>> names_;
  std::size_t shortest_ = std::string::npos, longest_ = 0;
  std::int64_t unix_seconds_ = 0;
};

// Whether two `clock` variables look like readings taken during one run, not like two settings.
bool same_moment(std::string_view a, std::string_view b);

// Whether a `name` variable names `host`.
bool names_host(std::string_view word, std::string_view host);

}  // namespace clushible::model
