// Small operations on text. Whatever came from a user or a node passes through `printable` before
// it reaches a terminal, and through `shell_quote` before it reaches a shell.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clushible::base {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// Of ASCII letters, whatever the locale.
std::string lower_case(std::string_view text);

std::string_view trim(std::string_view text);

// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

// One word for a POSIX shell; words that need no quotes get none.
std::string shell_quote(std::string_view word);
std::string shell_join(const std::vector<std::string>& words);

// The length of the well-formed UTF-8 sequence that starts `text`, or 0 if there is none.
std::size_t utf8_length(std::string_view text);

// Valid UTF-8 in which bad bytes, control characters and bidirectional overrides are spelled as
// `\xNN`. Newlines and tabs stay.
std::string printable(std::string_view text);

// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string>& candidates);

// "1 host", "2 hosts", "2 batches".
std::string counted(std::size_t count, std::string_view noun);

// "a, b, c, d, e and 7 more".
std::string some_of(const std::vector<std::string>& names);

}  // namespace clushible::base
