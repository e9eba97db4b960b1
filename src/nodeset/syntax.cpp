#include "syntax.hpp"

#include <algorithm>
#include <iterator>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/nodeset/parse.hpp"
#include "order.hpp"

namespace clushible::nodeset {
namespace {

constexpr bool is_operator(char c) {
  return c == ',' || c == '!' || c == '&' || c == '^';
}

constexpr bool is_blank(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

// In bytes. A node set that was pasted from a document can have unbreakable and invisible spaces.
std::size_t leading_blank(std::string_view text) {
  if (text.empty() || (text[0] & 0x80) == 0) return !text.empty() && is_blank(text[0]) ? 1 : 0;
  for (const std::string_view odd : {"\u00a0", "\u202f", "\u200b"}) {
    if (text.starts_with(odd)) return odd.size();
  }
  return 0;
}

class Scanner {
 public:
  explicit Scanner(std::string_view pattern) : text_(pattern) {}

  std::vector<Term> terms() {
    std::vector<Term> terms;
    for (skip_blanks(); !done(); skip_blanks()) {
      char operation = ',';  // blanks alone unite, too
      if (is_operator(peek())) {
        const std::size_t place = at_;
        operation = text_[at_++];
        if (terms.empty()) fail(place, fmt::format("'{}' needs a node set on its left", operation));
        skip_blanks();
        if (done() || is_operator(peek())) {
          fail(place, fmt::format("'{}' needs a node set on its right", operation));
        }
      }
      terms.push_back(term());
      terms.back().operation = operation;
    }
    return terms;
  }

 private:
  bool done() const { return at_ == text_.size(); }
  char peek() const { return done() ? '\0' : text_[at_]; }
  std::size_t blank() const { return leading_blank(text_.substr(at_)); }
  std::string_view since(std::size_t start) const { return text_.substr(start, at_ - start); }

  void skip_blanks() {
    while (blank() != 0) at_ += blank();
  }

  bool accept(char c) {
    skip_blanks();
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  [[noreturn]] void fail(std::size_t place, const std::string& problem) const {
    constexpr std::size_t context = 40;
    const auto shown = [](std::string_view part) {
      std::string flat(part);
      std::ranges::replace_if(flat, is_blank, ' ');
      return base::printable(flat);
    };
    const std::size_t start = place > context ? place - context : 0;
    const std::string left = (start > 0 ? "..." : "") + shown(text_.substr(start, place - start));
    const auto columns = std::ranges::count_if(left, [](char c) { return (c & 0xc0) != 0x80; });
    throw base::Error("bad node set: {}\n  {}{}{}\n  {}^", problem, left,
                      shown(text_.substr(place, context)),
                      text_.size() > place + context ? "..." : "", std::string(columns, ' '));
  }

  Term term() {
    Term term;
    const std::size_t start = at_;
    std::size_t text = at_;
    while (!done() && !is_operator(peek()) && blank() == 0) {
      if (peek() == ']') fail(at_, "this ']' closes no '['");
      if (static_cast<unsigned char>(peek()) < ' ' || peek() == '\x7f') {
        fail(at_, "a name cannot hold a control character");
      }
      if (peek() != '[') {
        ++at_;
        continue;
      }
      if (text == at_ && text != start) fail(at_, "two ranges need text between them");
      add_bracket(term, since(text));
      text = at_;
    }
    term.word = since(start);
    term.tail = since(text);
    term.longest += term.tail.size();
    if (term.longest > limits::name_length) {
      fail(start, fmt::format("a name is longer than the limit of {} bytes", limits::name_length));
    }
    return term;
  }

  // Reads a bracket and the digits right after it.
  void add_bracket(Term& term, std::string_view text_before) {
    const std::size_t open = at_++;
    const std::size_t close = text_.find_first_of("[]", at_);
    if (close == std::string_view::npos || text_[close] == '[') {
      fail(open, "this '[' is not closed; add ']'");
    }
    const std::size_t end =
        std::min(text_.find_first_not_of("0123456789", close + 1), text_.size());
    const std::string_view after = text_.substr(close + 1, end - close - 1);
    const std::size_t digits = text_before.find_last_not_of("0123456789") + 1;

    Bracket& bracket = term.brackets.emplace_back(Bracket{text_before.substr(0, digits), {}});
    Number count = 0;
    std::size_t longest = 0;  // no number is longer than the range that yields it
    do {
      const std::size_t start = at_;
      const Range& added = bracket.ranges.emplace_back(range(text_before.substr(digits), after));
      count += (added.last - added.first) / added.step + 1;
      if (count > limits::names || count * term.count > limits::names) {
        fail(open, fmt::format("it has more than the limit of {} names", limits::names));
      }
      longest = std::max(longest, at_ - start);
    } while (accept(','));
    // ClusterShell's reading of n1[8-12] changes with the padded numbers beside it.
    if (digits < text_before.size() &&
        std::ranges::count(bracket.ranges, "", &Range::before) != 0 &&
        std::ranges::any_of(bracket.ranges, &Range::width)) {
      fail(open, "this is ambiguous after digits; move them inside the brackets");
    }
    if (at_ != close) fail(at_, "expected ',' or ']'; a range is FIRST-LAST or FIRST-LAST/STEP");
    term.count *= static_cast<std::size_t>(count);
    term.longest += text_before.size() + longest + after.size();
    at_ = end;
  }

  struct Bound {
    bool negative = false;
    std::string digits;
    Number value() const { return negative ? -value_of(digits) : value_of(digits); }
  };

  Bound bound() {
    const bool negative = accept('-');
    skip_blanks();
    const std::size_t start = at_;
    while (base::is_digit(peek())) ++at_;
    if (at_ == start) fail(at_, "expected a number");
    if (negative && is_padded(since(start))) fail(start, "a negative number cannot be padded");
    return {negative, std::string(since(start))};
  }

  Range range(std::string_view before, std::string_view after) {
    skip_blanks();
    const std::size_t start = at_;
    Bound first = bound();
    const bool has_last = accept('-');
    if (!has_last && !first.negative && first.digits.size() > limits::number_length) {
      return long_number(start, first.digits.size(), before, after);
    }
    Bound last = has_last ? bound() : first;
    if (last.negative && !first.negative) fail(start, "the range runs backwards");
    if (first.negative && !(before.empty() && after.empty())) {
      fail(start, "digits cannot touch a negative range");
    }
    const Number step = has_last && accept('/') ? step_size(after) : 1;
    check_bounds(start, first, last);
    // As in ClusterShell, n1[8-12] is n[18-112].
    if (!before.empty() && after.empty() && step == 1 && first.digits.size() < last.digits.size()) {
      first.digits.insert(0, before);
      last.digits.insert(0, std::exchange(before, {}));
      check_bounds(start, first, last);
    }
    const std::size_t width = is_padded(first.digits) ? first.digits.size() : 0;
    return {first.value(), last.value(), step, width, before, after};
  }

  // Too long to count with, but a fold can list it. Its last digit serves as the number.
  Range long_number(std::size_t start, std::size_t length, std::string_view before,
                    std::string_view after) const {
    if (!before.empty() || length > limits::name_length) fail(start, "the number is too long");
    const Number digit = text_[start + length - 1] - '0';
    return {digit, digit, 1, 0, text_.substr(start, length - 1), after};
  }

  Number step_size(std::string_view digits_after) {
    const std::size_t start = at_;
    const Bound step = bound();
    if (step.digits.size() > limits::number_length || step.value() < 1) {
      fail(start, "a step is a number from 1 up");
    }
    if (!digits_after.empty()) fail(start, "digits cannot follow a range that has a step");
    return step.value();
  }

  void check_bounds(std::size_t place, const Bound& first, const Bound& last) const {
    if (std::max(first.digits.size(), last.digits.size()) > limits::number_length) {
      fail(place, fmt::format("a number has more than {} digits", limits::number_length));
    }
    if ((is_padded(first.digits) || is_padded(last.digits)) &&
        first.digits.size() != last.digits.size()) {
      fail(place, fmt::format("'{}' and '{}' are padded differently; give both the same length",
                              first.digits, last.digits));
    }
    if (first.value() > last.value()) {
      fail(place, fmt::format("the range runs backwards; put {} first", last.value()));
    }
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

void expand_from(const Term& term, std::size_t depth, std::string& name,
                 std::vector<std::string>& names) {
  if (depth == term.brackets.size()) {
    names.emplace_back(name).append(term.tail);
    return;
  }
  const Bracket& bracket = term.brackets[depth];
  const std::size_t stem = name.append(bracket.text_before).size();
  for (const Range& range : bracket.ranges) {
    for (Number number = range.first; number <= range.last; number += range.step) {
      name.resize(stem);
      fmt::format_to(std::back_inserter(name), "{}{:0{}}{}", range.before, number,
                     std::max<std::size_t>(range.width, 1), range.after);
      expand_from(term, depth + 1, name, names);
    }
  }
}

}  // namespace

Number value_of(std::string_view digits) {
  if (digits.starts_with('-')) return -value_of(digits.substr(1));
  Number value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  return value;
}

std::vector<Term> scan(std::string_view pattern) {
  return Scanner(pattern).terms();
}

void expand(const Term& term, std::vector<std::string>& names) {
  std::string name;
  expand_from(term, 0, name, names);
}

}  // namespace clushible::nodeset
