#include "clushible/base/decode.hpp"

#include <algorithm>
#include <utility>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"

namespace clushible::base {
namespace {

void append_utf8(std::string& text, char32_t point) {
  const int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  const char32_t lead = more == 0 ? 0 : (0xff80U >> more) & 0xffU;
  text += static_cast<char>(lead | point >> (6 * more));
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> (6 * i) & 0x3f));
}

std::string from_utf16(std::string_view bytes, bool little, std::string_view name) {
  if (bytes.size() % 2 != 0) throw Error("{}: the UTF-16 text is cut short", name);
  const auto unit = [&](std::size_t at) -> char32_t {
    return static_cast<unsigned char>(bytes[at + (little ? 1 : 0)]) << 8 |
           static_cast<unsigned char>(bytes[at + (little ? 0 : 1)]);
  };
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    auto point = unit(at);
    if (point >> 10 == 0x36 && at + 2 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      point = 0x10000 + ((point & 0x3ff) << 10 | (unit(at) & 0x3ff));
    }
    append_utf8(text, point);
  }
  return text;
}

}  // namespace

std::string decode_text(std::string_view bytes, std::string_view name) {
  std::string wide;
  if (bytes.size() >= 2) {
    const bool little = bytes.starts_with("\xff\xfe") || (bytes[0] != 0 && bytes[1] == 0);
    if (little || bytes.starts_with("\xfe\xff") || bytes[0] == 0) {
      wide = from_utf16(bytes, little, name);
      bytes = wide;
    }
  }
  if (bytes.ends_with('\x1a')) bytes.remove_suffix(1);  // the end-of-file mark of DOS
  const auto is_plain = [](char c) { return c != '\0' && c != '\r' && (c & 0x80) == 0; };
  if (std::ranges::all_of(bytes, is_plain)) return std::string(bytes);
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    auto length = utf8_length(bytes);
    if (bytes[0] == '\0') throw Error("{}: this is not a text file; save it as UTF-8", name);
    if (length == 0) {
      append_utf8(text, static_cast<unsigned char>(bytes[0]));
    } else if (bytes[0] == '\r') {
      text += '\n';
      length = bytes.starts_with("\r\n") ? 2 : 1;
    } else if (!bytes.starts_with("\xef\xbb\xbf")) {  // joined files have marks in the middle
      text += bytes.substr(0, length);
    }
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

std::string plain_spaces(std::string text) {
  using Swap = std::pair<std::string_view, std::string_view>;
  for (const auto& [odd, plain] : {Swap{"\u00a0", " "}, Swap{"\u202f", " "}, Swap{"\u200b", ""}}) {
    std::string changed;
    std::size_t done = 0;
    for (auto at = text.find(odd); at != std::string::npos; at = text.find(odd, done)) {
      changed.append(text, done, at - done).append(plain);
      done = at + odd.size();
    }
    if (done > 0) text = changed.append(text, done);
  }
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
