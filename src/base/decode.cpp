#include "clushible/base/decode.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/endian/arithmetic.hpp>
#include <boost/nowide/utf/convert.hpp>
#include <utility>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"

namespace clushible::base {
namespace {

using boost::endian::order;
namespace utf = boost::nowide::utf;

template <order byte_order>
std::string from_utf16(std::string_view bytes, std::string_view name) {
  if (bytes.size() % 2 != 0) throw Error("{}: the UTF-16 text is cut short", name);
  using Unit = boost::endian::endian_arithmetic<byte_order, std::uint16_t, 16>;
  const auto* units = reinterpret_cast<const Unit*>(bytes.data());
  return utf::convert_string<char>(units, units + bytes.size() / 2);
}

// A file that two editors have saved can hold both UTF-8 and Latin-1. Converters such as iconv
// take one encoding for the whole text, so the fallback is chosen here for each bad byte.
std::string from_utf8_or_latin1(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](char c) { return (c & 0x80) == 0; })) return std::string(bytes);
  std::string text;
  text.reserve(bytes.size());
  for (const auto* next = bytes.begin(); next != bytes.end();) {
    const auto* start = next;
    auto point = utf::utf_traits<char>::decode(next, bytes.end());
    if (!utf::is_valid_codepoint(point)) {
      point = static_cast<unsigned char>(*start);
      next = start + 1;
    }
    utf::utf_traits<char>::encode(point, std::back_inserter(text));
  }
  return text;
}

// Detection libraries would change what short files mean: ICU takes some in Latin-1 for UTF-16,
// and uchardet takes UTF-8 with one accent for a code page.
std::string to_utf8(std::string_view bytes, std::string_view name) {
  if (bytes.size() < 2) return from_utf8_or_latin1(bytes);
  if (bytes.starts_with("\xfe\xff") || bytes[0] == 0) return from_utf16<order::big>(bytes, name);
  if (bytes.starts_with("\xff\xfe") || bytes[1] == 0) return from_utf16<order::little>(bytes, name);
  return from_utf8_or_latin1(bytes);
}

// Searching first is much faster if there is nothing to replace, as in most files.
void substitute_all(std::string& text, std::string_view from, std::string_view to) {
  if (text.find(from) != std::string::npos) boost::replace_all(text, from, to);
}

}  // namespace

std::string decode_text(std::string_view bytes, std::string_view name) {
  auto text = to_utf8(bytes, name);
  if (text.find('\0') != std::string::npos) {
    throw Error("{}: this is not a text file; save it as UTF-8", name);
  }
  if (text.ends_with('\x1a')) text.pop_back();  // the end-of-file mark of DOS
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
