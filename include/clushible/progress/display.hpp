// A stream that shows lines which stay and, on a terminal, a frame below them that is redrawn.
//
// Between draws the cursor rests at the top of the frame. Erasing from there down removes the
// frame however the terminal has rewrapped it since, so a resize leaves nothing behind.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/progress/frame.hpp"
#include "clushible/progress/nonblocking_writer.hpp"

namespace clushible::progress {

// Whether `fd` is a terminal that can move its cursor.
bool is_terminal(int fd);

// Whether colour suits `fd` when nothing was asked for: a terminal, and no $NO_COLOR.
bool suits_colour(int fd);

class Display {
 public:
  explicit Display(int fd);
  Display(const Display&) = delete;
  Display& operator=(const Display&) = delete;
  ~Display() { clear(); }

  bool terminal() const { return terminal_; }
  // The room for a frame. Nothing while none can be drawn: without a terminal, in the background,
  // or while earlier output still waits.
  std::optional<Window> window();

  void draw(const std::vector<std::string>& frame);
  void print(std::string_view lines);
  // Removes the frame, and waits until all is written.
  void clear();

 private:
  void erase_frame();

  int fd_;
  bool terminal_;
  bool drawn_ = false;
  NonBlockingWriter writer_;
};

}  // namespace clushible::progress
