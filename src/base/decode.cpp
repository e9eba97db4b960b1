#include "clushible/base/decode.hpp"

#include <iconv.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstdint>
#include <utility>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"

namespace clushible::base {
namespace {

// iconv reads the byte order from the mark, but must be told the width.
const char* encoding_of(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ? "UTF-16" : "UTF-8";
}

std::string to_utf8(std::string_view bytes, std::string_view name) {
  const char* const encoding = encoding_of(bytes);
  auto* const converter = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error("{}: this machine cannot read {}; save it as UTF-8", name, encoding);
  }
  std::string text(bytes.size() * 3 / 2, '\0');  // two bytes of UTF-16 can become three
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  ::iconv(converter, &in, &unread, &out, &room);
  ::iconv_close(converter);
  text.resize(text.size() - room);
  const auto end = std::min(text.find('\0'), text.size());
  if (unread > 0 || end < text.size()) {
    throw Error("{}:{}: this is not {} text; save it as UTF-8", name,
                std::ranges::count(text.substr(0, end), '\n') + 1, encoding);
  }
  return text;
}

// Searching first is much faster if there is nothing to replace, as in most files.
void substitute_all(std::string& text, std::string_view from, std::string_view to) {
  if (text.find(from) != std::string::npos) boost::replace_all(text, from, to);
}

}  // namespace

std::string decode_text(std::string_view bytes, std::string_view name) {
  auto text = to_utf8(bytes, name);
  substitute_all(text, "\r\n", "\n");
  substitute_all(text, "\r", "\n");
  substitute_all(text, "\ufeff", "");  // joined files have byte order marks in the middle
  return text;
}

std::string plain_spaces(std::string text) {
  substitute_all(text, "\u00a0", " ");
  substitute_all(text, "\u202f", " ");
  substitute_all(text, "\u200b", "");
  return text;
}

std::vector<std::string> shell_split(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (quote == 0 && trim({&c, 1}).empty()) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool escapes = c == '\\' && at + 1 < line.size() && quote != '\'' &&
                         (quote == 0 || line[at + 1] == '"' || line[at + 1] == '\\');
    if (escapes) {
      words.back() += line[++at];
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw Error("a quote is not closed in '{}'", line);
  return words;
}

}  // namespace clushible::base
