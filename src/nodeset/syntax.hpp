// A pattern as it is written: terms between operators, each a word with ranges in it. Terms point
// into the pattern's text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace clushible::nodeset {

using Number = __int128_t;

Number value_of(std::string_view digits);  // at most `limits::number_length`, after any minus sign

// Yields `before`, the number padded to `width`, and `after`: digits that touched the brackets.
struct Range {
  Number first = 0, last = 0, step = 1;
  std::size_t width = 0;
  std::string_view before, after;
};

struct Bracket {
  std::string_view text_before;
  std::vector<Range> ranges;
};

struct Term {
  char operation = ',';  // how it joins what is left of it: one of , ! & ^
  std::string_view word;
  std::vector<Bracket> brackets;
  std::string_view tail;    // the text after the last bracket
  std::size_t count = 1;    // of its names, at most `limits::names`
  std::size_t longest = 0;  // no name has more bytes

  bool is_group() const { return word.front() == '@'; }
  bool is_wildcard() const { return word.find_first_of("*?") != std::string_view::npos; }
};

// Throws `base::Error` with a caret under the place.
std::vector<Term> scan(std::string_view pattern);

void expand(const Term& term, std::vector<std::string>& names);

}  // namespace clushible::nodeset
