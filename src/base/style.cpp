#include "clushible/base/style.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "clushible/base/text.hpp"

namespace clushible::base {
namespace {

constexpr std::string_view reset_colour = "\x1b[0m";

struct Glyph {
  std::size_t bytes = 1, width = 1;
};

// wcwidth depends on the locale, which cron leaves unset. Every character from the CJK blocks
// upwards counts as wide, so a line may come out too short but never wraps.
Glyph first_glyph(std::string_view text) {
  if (text[0] == '\x1b') return {std::min(text.find('m'), text.size() - 1) + 1, 0};
  const bool wide = static_cast<unsigned char>(text[0]) >= 0xe3;
  return {std::max<std::size_t>(utf8_length(text), 1), wide ? 2U : 1U};
}

}  // namespace

std::string Paint::operator()(Tone tone, std::string_view text) const {
  constexpr std::array codes{0, 1, 2, 32, 33, 31, 35, 36};
  if (!enabled || tone == Tone::plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}{}", codes.at(static_cast<std::size_t>(tone)), text, reset_colour);
}

std::string one_line(std::string_view text) {
  std::string line;
  for (text = trim(text); !text.empty();) {
    const auto end = std::min(text.find_first_of("\r\n\t"), text.size());
    line.append(line.empty() ? "" : " ").append(trim(text.substr(0, end)));
    text = trim(text.substr(end));
  }
  return printable(line);
}

std::string abridged(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  auto end = bytes;
  while (end > 0 && bytes - end < 3 && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80) {
    --end;
  }
  return fmt::format("{} [... {} more bytes]", text.substr(0, end), text.size() - end);
}

std::size_t columns(std::string_view line) {
  std::size_t width = 0;
  while (!line.empty()) {
    const auto glyph = first_glyph(line);
    width += glyph.width;
    line.remove_prefix(glyph.bytes);
  }
  return width;
}

std::string fitted(std::string_view line, std::size_t width) {
  if (columns(line) <= width) return std::string(line);
  const std::string mark(std::min<std::size_t>(width, 3), '.');
  std::size_t end = 0;
  for (auto room = width - mark.size();;) {
    const auto glyph = first_glyph(line.substr(end));
    if (glyph.width > room) break;
    room -= glyph.width;
    end += glyph.bytes;
  }
  const auto kept = line.substr(0, end);
  const bool painted = kept.find('\x1b') != std::string_view::npos;
  return fmt::format("{}{}{}", kept, painted ? reset_colour : "", mark);
}

std::string padded(std::string_view line, std::size_t width) {
  return std::string(line).append(width - std::min(width, columns(line)), ' ');
}

}  // namespace clushible::base
