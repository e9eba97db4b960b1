#include "clushible/progress/display.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "clushible/sys/environment.hpp"

namespace clushible::progress {
namespace {

// In two steps: erasing from the top left corner would make tmux keep the frame in its history.
constexpr std::string_view erase_below = "\r\x1b[K\n\x1b[J\x1b[A";
constexpr std::string_view erase_right = "\x1b[K";
constexpr std::string_view wrap_off = "\x1b[?7l";
constexpr std::string_view wrap_on = "\x1b[?7h";

bool in_background(int fd) {
  const auto foreground = ::tcgetpgrp(fd);
  return foreground > 0 && foreground != ::getpgrp();
}

}  // namespace

bool is_terminal(int fd) {
  const auto kind = sys::variable("TERM");
  return ::isatty(fd) != 0 && !kind.empty() && kind != "dumb";
}

bool suits_colour(int fd) {
  return is_terminal(fd) && sys::variable("NO_COLOR").empty();
}

Display::Display(int fd) : fd_(fd), terminal_(is_terminal(fd)), writer_(fd, std::size_t{8} << 20) {}

std::optional<Window> Display::window() {
  if (!writer_.offer() || !terminal_) return std::nullopt;
  if (in_background(fd_)) {
    drawn_ = false;  // the shell has written over it
    return std::nullopt;
  }
  Window room;
  winsize size{};
  if (::ioctl(fd_, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0) {
    room = {size.ws_col, size.ws_row};
  }
  // Terminals differ on the last column. A third of the rows stays for the lines above, and for
  // the frame to grow into when a narrower window rewraps it.
  return Window{room.width - 1, room.height * 2 / 3};
}

void Display::draw(const std::vector<std::string>& frame) {
  if (frame.empty()) return erase_frame();
  // The cursor's own line stays empty, for what the user types.
  auto bytes = fmt::format("{}\r{}", wrap_off, erase_right);
  for (const auto& line : frame) bytes += fmt::format("\r\n{}{}", line, erase_right);
  writer_.add(fmt::format("{}\x1b[J\r\x1b[{}A{}", bytes, frame.size(), wrap_on));
  writer_.offer();
  drawn_ = true;
}

void Display::erase_frame() {
  if (std::exchange(drawn_, false) && !in_background(fd_)) writer_.add(erase_below);
}

void Display::print(std::string_view lines) {
  erase_frame();
  writer_.add(lines);
  writer_.offer();
}

void Display::clear() {
  erase_frame();
  writer_.drain();
}

}  // namespace clushible::progress
