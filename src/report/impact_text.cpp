// `Impact` for a terminal, and as Markdown.
#include <fmt/core.h>

#include <algorithm>

#include "clushible/base/text.hpp"
#include "clushible/report/impact.hpp"

namespace clushible::report {
namespace {

constexpr std::size_t longest_terminal_block = std::size_t{64} << 10, longest_comment_block = 4000;
constexpr std::size_t longest_block_line = 500;

// Only our own lines start at the margin.
std::string block_text(const Impact::Block& block, std::size_t longest, base::Paint paint) {
  const auto line = [](const std::string& text) {
    return base::one_line(base::abridged(text, longest_block_line));
  };
  std::string text =
      fmt::format("{}: {}\n", paint(base::Tone::strong, line(block.hosts)), line(block.heading));
  const std::string body = base::printable(base::abridged(block.text, longest));
  for (const std::string_view part : base::split(body, '\n')) {
    const auto tone = part.starts_with('+')   ? base::Tone::green
                      : part.starts_with('-') ? base::Tone::red
                                              : base::Tone::plain;
    if (!part.empty()) text += fmt::format("    {}\n", paint(tone, part));
  }
  return text;
}

}  // namespace

std::string impact_text(const Impact& impact, const std::string& range, base::Paint paint) {
  std::string text;
  for (const auto& [title, blocks] : impact.parts) {
    text += paint(base::Tone::strong, title) + '\n';
    for (const auto& block : blocks) text += block_text(block, longest_terminal_block, paint);
    text += '\n';
  }
  return fmt::format("{}{}: {}\n", text, range, impact.summary);
}

// A fence ends only at a line that begins with it after at most three spaces. Each line in a block
// begins with four, or with a host's name and a colon, after which a fence does not count.
std::string impact_markdown(const Impact& impact, const std::string& range) {
  constexpr std::size_t room_for_words = 200;
  std::string text = fmt::format("### Impact of `{}`\n\n{}.\n", range, impact.summary);
  std::size_t parts_left = impact.parts.size();
  for (const auto& [title, blocks] : impact.parts) {
    const std::size_t room = (longest_comment - text.size()) / parts_left-- - room_for_words;
    std::string lines;
    std::size_t left_out = 0;
    for (const auto& block : blocks) {
      const std::string more = block_text(block, longest_comment_block, {});
      if (lines.size() + more.size() <= room) {
        lines += more;
      } else {
        ++left_out;
      }
    }
    text += fmt::format("\n**{}**\n\n```text\n{}```\n", title, lines);
    if (left_out > 0) text += fmt::format("\n{} more did not fit.\n", left_out);
  }
  return text;
}

}  // namespace clushible::report
