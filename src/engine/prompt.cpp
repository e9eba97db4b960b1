#include "prompt.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "clushible/base/text.hpp"

namespace clushible::engine {
namespace {

constexpr std::size_t longest_answer = 1 << 16;

sys::Descriptor open_terminal() {
  sys::Descriptor terminal(::open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY));
  if (terminal && ::tcgetpgrp(terminal.get()) != ::getpgrp()) terminal.close();
  return terminal;
}

}  // namespace

bool has_terminal() {
  return static_cast<bool>(open_terminal());
}

Prompt::Prompt(std::string_view text, bool echo, bool piped) : terminal_(open_terminal()) {
  if (!terminal_) {
    input_ = piped && ::isatty(STDIN_FILENO) == 0 ? STDIN_FILENO : -1;
    return;
  }
  input_ = terminal_.get();
  if (termios modes{}; !echo && ::tcgetattr(input_, &modes) == 0) {
    saved_ = modes;
    modes.c_lflag &= ~static_cast<tcflag_t>(ECHO);
    ::tcsetattr(input_, TCSAFLUSH, &modes);
  }
  sys::write_all(input_, base::printable(text));
}

Prompt::~Prompt() {
  if (saved_) {
    ::tcsetattr(input_, TCSANOW, &*saved_);
    sys::write_all(input_, "\n");
  }
}

bool Prompt::poll() {
  // A byte at a time: the next line of a pipe answers the next question.
  for (pollfd wanted{input_, POLLIN, 0}; input_ >= 0 && typed_.size() < longest_answer;) {
    if (::poll(&wanted, 1, 0) <= 0) return false;
    char byte = 0;
    const bool is_end = ::read(input_, &byte, 1) <= 0;
    if (is_end || byte == '\n') {
      if (typed_.ends_with('\r')) typed_.pop_back();
      if (!is_end || !typed_.empty()) answer_ = typed_;
      break;
    }
    typed_ += byte;
  }
  return true;
}

}  // namespace clushible::engine
