#include "clushible/folding/task_names.hpp"

#include <algorithm>
#include <cctype>

namespace clushible::folding {
namespace {

constexpr char whole_name_mark = '\x01';
constexpr char short_name_mark = '\x02';

std::string_view up_to_dot(std::string_view host) {
  return host.substr(0, host.find('.'));
}

bool within_word(std::string_view text, std::size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

std::string with_mark(std::string_view text, std::string_view word, char mark) {
  std::string marked;
  for (std::size_t at = 0; at < text.size();) {
    const bool found = !word.empty() && text.substr(at).starts_with(word) &&
                       (at == 0 || !within_word(text, at - 1)) &&
                       !within_word(text, at + word.size());
    marked += found ? mark : text[at];
    at += found ? word.size() : 1;
  }
  return marked;
}

}  // namespace

std::string name_pattern(std::string_view name, std::string_view written, std::string_view host) {
  if (with_mark(written, host, whole_name_mark) != written) return std::string(name);
  return with_mark(with_mark(name, host, whole_name_mark), up_to_dot(host), short_name_mark);
}

std::string spell_pattern(std::string_view pattern, std::string_view host) {
  std::string name;
  for (const char c : pattern) {
    if (c != whole_name_mark && c != short_name_mark) {
      name += c;
    } else if (host.empty()) {
      name += "<host>";
    } else {
      name += c == whole_name_mark ? host : up_to_dot(host);
    }
  }
  return name;
}

std::string common_pattern(std::string_view a, std::string_view b) {
  if (a == b) return std::string(a);
  const auto alike = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  const auto head = a.substr(0, a.substr(0, alike).rfind(' ') + 1);
  a.remove_prefix(head.size());
  b.remove_prefix(head.size());
  const auto differs = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first;
  auto tail = a.substr(static_cast<std::size_t>(a.rend() - differs));
  tail.remove_prefix(std::min(tail.find(' '), tail.size()));
  return std::string(head) + "<...>" + std::string(tail);
}

}  // namespace clushible::folding
