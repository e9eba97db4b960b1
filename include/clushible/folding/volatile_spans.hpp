// Finds the volatile parts of a text, which differ between hosts whose output is otherwise equal:
// temporary paths, timestamps, and the names and addresses of targets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace clushible::folding {

struct VolatileSpan {
  enum class Kind : char {
    temporary,  // the random part of a path
    stamp,      // certainly a timestamp, as in a diff's header or a comment
    clock,      // a time that might also be a setting
    name,       // a target's name, whole or up to its first dot
    address,    // an IP address that could not be reached, with its port
  };
  Kind kind = Kind::temporary;
  std::size_t begin = 0, length = 0;
};

// The kind of text decides whether a time in it counts as a timestamp, and whether an address in it
// counts as the host's own.
enum class TextKind : std::uint8_t { error, unreachable, output, diff };

class VolatileFinder {
 public:
  VolatileFinder() = default;
  VolatileFinder(const std::vector<std::string>& targets, std::int64_t unix_seconds);

  // In the order of the text; they do not overlap.
  std::vector<VolatileSpan> find(std::string_view text, TextKind text_kind) const;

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

// Whether two `clock` spans look like timestamps from one run, rather than two different settings.
bool same_moment(std::string_view a, std::string_view b);

// Whether a `name` span is `host`, in full or up to its first dot.
bool names_host(std::string_view word, std::string_view host);

}  // namespace clushible::folding
