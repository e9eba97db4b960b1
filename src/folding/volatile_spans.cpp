#include "clushible/folding/volatile_spans.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "clushible/base/text.hpp"

namespace clushible::folding {
namespace {

using base::is_digit;
using Kind = VolatileSpan::Kind;

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
bool is_alphanumeric(char c) {
  return is_digit(c) || is_letter(c);
}

std::size_t run_length(std::string_view text, auto&& belongs) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, belongs) - text.begin());
}

std::int64_t leading_number(std::string_view text) {
  std::int64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

// In `shape`, 9 stands for any digit.
bool starts_like(std::string_view text, std::string_view shape) {
  return text.size() >= shape.size() &&
         std::equal(shape.begin(), shape.end(), text.begin(),
                    [](char wanted, char c) { return wanted == '9' ? is_digit(c) : wanted == c; });
}

// The names that Ansible, Python's tempfile and mktemp make up.
std::size_t temporary_length(std::string_view text) {
  if (!text.starts_with("tmp") && !text.starts_with("ansible")) return 0;
  const auto random = [&](std::string_view prefix) {
    return text.starts_with(prefix)
               ? run_length(text.substr(prefix.size()),
                            [](char c) { return is_alphanumeric(c) || c == '_'; })
               : 0;
  };
  if (starts_like(text, "ansible-tmp-9")) {
    return 12 +
           run_length(text.substr(12), [](char c) { return is_digit(c) || c == '.' || c == '-'; });
  }
  if (const auto length = random("ansible-local-"); length > 0) return 14 + length;
  if (const auto length = random("ansible_tmp"); length >= 8) return 11 + 8;
  if (random("ansible.") == 8) return 8 + 8;
  if (random("tmp.") == 10) return 4 + 10;
  if (random("tmp") == 8) return 3 + 8;
  const auto word = text.substr(
      0, run_length(text, [](char c) { return is_alphanumeric(c) || c == '_' || c == '.'; }));
  const auto payload = word.find("_payload_");
  return payload != std::string_view::npos && word.size() == payload + 9 + 8 ? word.size() : 0;
}

constexpr std::string_view date_shape = "9999-99-99";

// 2026-01-02T03:04:05.678, or its time of day alone.
std::size_t time_length(std::string_view text) {
  std::size_t length = 0;
  if (starts_like(text, date_shape) && text.size() > date_shape.size()) {
    length = date_shape.size() + 1;
  }
  if (starts_like(text.substr(length), "99:99:99")) {
    length += 8;
  } else if (starts_like(text.substr(length), "9:99:99")) {
    length += 7;
  } else {
    return 0;
  }
  if (starts_like(text.substr(length), ".9")) {
    length += 1 + run_length(text.substr(length + 1), is_digit);
  }
  // If more digits or groups follow, this is a MAC or IPv6 address and not a time.
  const auto rest = text.substr(length);
  const bool goes_on = (!rest.empty() && is_digit(rest[0])) ||
                       (rest.size() > 1 && rest[0] == ':' && is_alphanumeric(rest[1]));
  return goes_on ? 0 : length;
}

// A diff's header, a comment, or a line that says when its file was made.
bool has_timestamps(std::string_view diff_line) {
  if (diff_line.starts_with("--- ") || diff_line.starts_with("+++ ")) return true;
  const auto content = base::trim(diff_line.substr(1));
  constexpr std::array comments{"#", ";", "//", "<!--"};
  constexpr std::array words{"enerated", "endered", "nsible managed"};
  return std::ranges::any_of(comments, [&](auto mark) { return content.starts_with(mark); }) ||
         std::ranges::any_of(
             words, [&](auto word) { return content.find(word) != std::string_view::npos; });
}

// The length and kind of the time at `begin`; no length if there is none or it is surely a setting.
VolatileSpan time_at(std::string_view line, std::size_t begin, TextKind text_kind) {
  const bool ends_address = begin > 3 && line[begin - 1] == ':' && line[begin - 4] == ':';
  if (ends_address) return {};
  const auto time = line.substr(begin, time_length(line.substr(begin)));
  if (time.empty()) return {};
  if (text_kind == TextKind::diff ? has_timestamps(line) : text_kind != TextKind::output) {
    return {Kind::stamp, begin, time.size()};
  }
  const bool dated = starts_like(time, date_shape) ||
                     (begin > 1 && line[begin - 1] == ' ' && is_digit(line[begin - 2]));
  const bool precise = time.find('.') != std::string_view::npos;
  const bool plausible = text_kind == TextKind::output && !time.starts_with("00:");
  return {Kind::clock, begin, dated || precise || plausible ? time.size() : 0};
}

// As ssh writes it: 10.0.0.7 or fd00::7, perhaps followed by "port 22".
std::size_t address_length(std::string_view text) {
  const auto belongs = [](char c) { return is_alphanumeric(c) || c == '.' || c == ':'; };
  std::string word(text.substr(0, run_length(text.substr(0, INET6_ADDRSTRLEN), belongs)));
  word.erase(word.find_last_not_of(".:") + 1);
  in6_addr ignored{};
  if (::inet_pton(AF_INET, word.c_str(), &ignored) != 1 &&
      ::inet_pton(AF_INET6, word.c_str(), &ignored) != 1) {
    return 0;
  }
  constexpr std::string_view port = " port ";
  const auto rest = text.substr(word.size());
  if (!rest.starts_with(port)) return word.size();
  return word.size() + port.size() + run_length(rest.substr(port.size()), is_digit);
}

std::string_view short_name(std::string_view host) {
  return host.substr(0, host.find('.'));
}

}  // namespace

VolatileFinder::VolatileFinder(const std::vector<std::string>& targets, std::int64_t unix_seconds)
    : unix_seconds_(unix_seconds) {
  for (const std::string_view target : targets) {
    for (const auto word : {target, short_name(target)}) {
      // A bare number would be found in every version and size.
      if (std::ranges::all_of(word, is_digit) || word.size() > 255) continue;
      names_.emplace(word);
      shortest_ = std::min(shortest_, word.size());
      longest_ = std::max(longest_, word.size());
    }
  }
}

std::size_t VolatileFinder::name_length(std::string_view text) const {
  for (auto length = std::min(longest_, text.size()); length >= shortest_; --length) {
    const bool whole_word = length == text.size() || !is_alphanumeric(text[length]);
    if (whole_word && names_.contains(text.substr(0, length))) return length;
  }
  return 0;
}

std::size_t VolatileFinder::epoch_length(std::string_view text) const {
  constexpr std::size_t digits = 10;
  constexpr std::int64_t day = 86'400;
  if (run_length(text, is_digit) != digits) return 0;
  if (std::abs(leading_number(text) - unix_seconds_) > day) return 0;
  const auto rest = text.substr(digits);
  return digits + (starts_like(rest, ".9") ? 1 + run_length(rest.substr(1), is_digit) : 0);
}

std::vector<VolatileSpan> VolatileFinder::find(std::string_view text, TextKind text_kind) const {
  const auto span_at = [&](std::string_view line, std::size_t begin) -> VolatileSpan {
    const auto rest = line.substr(begin);
    if (const auto length = text_kind == TextKind::unreachable ? address_length(rest) : 0;
        length > 0) {
      return {Kind::address, begin, length};
    }
    if (is_digit(rest[0])) {
      if (const auto time = time_at(line, begin, text_kind); time.length > 0) return time;
      if (const auto length = epoch_length(rest); length > 0) return {Kind::stamp, begin, length};
    } else if (begin > 0 && (line[begin - 1] == '/' || line[begin - 1] == '.')) {
      const auto length = temporary_length(rest);
      if (length > 0) return {Kind::temporary, begin, length};
    }
    return {Kind::name, begin, name_length(rest)};
  };

  std::vector<VolatileSpan> found;
  for (std::size_t start = 0; start < text.size();) {
    const auto line = text.substr(start, text.find('\n', start) - start);
    for (std::size_t at = 0; at < line.size();) {
      const auto word = run_length(line.substr(at), is_alphanumeric);
      const auto span = word > 0 ? span_at(line, at) : VolatileSpan{};
      if (span.length > 0) found.push_back({span.kind, start + at, span.length});
      at += span.length > 0 ? span.length : std::max<std::size_t>(word, 1);
    }
    start += line.size() + 1;
  }
  return found;
}

bool same_moment(std::string_view a, std::string_view b) {
  struct Reading {
    std::string_view date;
    std::int64_t seconds = 0;
    bool round = false;
  };
  const auto read = [](std::string_view time) {
    const auto date = time.substr(0, starts_like(time, date_shape) ? date_shape.size() + 1 : 0);
    Reading reading{date, 0, time.ends_with(":00")};
    for (const auto part : base::split(time.substr(date.size()), ':')) {
      reading.seconds = reading.seconds * 60 + leading_number(part);
    }
    return reading;
  };
  constexpr std::int64_t longest_run = 7200;
  const auto first = read(a);
  const auto second = read(b);
  return first.date == second.date && !(first.round && second.round) &&
         std::abs(first.seconds - second.seconds) <= longest_run;
}

bool names_host(std::string_view word, std::string_view host) {
  return word == host || word == short_name(host);
}

}  // namespace clushible::folding
