// One question to the user, answered without blocking the loop.
#pragma once

#include <termios.h>

#include <optional>
#include <string>
#include <string_view>

#include "clushible/sys/descriptor.hpp"

namespace clushible::engine {

// Whether this process is in the foreground of a terminal.
bool has_terminal();

class Prompt {
 public:
  // Without a terminal, `piped` lets a line of standard input be the answer.
  Prompt(std::string_view text, bool echo, bool piped);
  Prompt(const Prompt&) = delete;
  Prompt& operator=(const Prompt&) = delete;
  ~Prompt();

  // Reads what has been typed; true once there is no more to wait for.
  bool poll();
  // Nothing if nobody could be asked.
  const std::optional<std::string>& answer() const { return answer_; }

 private:
  sys::Descriptor terminal_;
  int input_ = -1;
  std::optional<termios> saved_;
  std::string typed_;
  std::optional<std::string> answer_;
};

}  // namespace clushible::engine
