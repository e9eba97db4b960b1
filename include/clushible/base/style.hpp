// Text for a terminal: colour, and lines that fit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace clushible::base {

enum class Tone : std::uint8_t { plain, strong, faint, green, yellow, red, magenta, cyan };

// Colours text, or leaves it alone.
struct Paint {
  bool enabled = false;
  std::string operator()(Tone tone, std::string_view text) const;
};

// As `printable`, with each run of blanks that holds a line break or a tab made one space.
std::string one_line(std::string_view text);

// At most `bytes` of `text`, cut between characters, and then a note of how much is missing.
std::string abridged(std::string_view text, std::size_t bytes);

// The columns that a line of printable, perhaps painted text takes.
std::size_t columns(std::string_view line);

// Such a line in at most `width` columns, ending in `...` if it was cut.
std::string fitted(std::string_view line, std::size_t width);

// Such a line with spaces after it, up to `width` columns.
std::string padded(std::string_view line, std::size_t width);

}  // namespace clushible::base
