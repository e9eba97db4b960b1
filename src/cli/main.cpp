// clushible splits its targets into batches, has runners run ansible-playbook for them, and merges
// what happened into one report. `dispatch` reads the settings and picks the command.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <exception>
#include <filesystem>

#include "clushible/cli/commands.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/engine/engine.hpp"
#include "clushible/sys/console.hpp"

int main(int argc, char** argv) {
  // If a standard stream were left closed, the next file to be opened would take its place.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) < 0) return 1;
  }
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // a file size limit is then a failed write
  try {
    std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
    if (argc > 0 && std::filesystem::path(argv[0]).filename() == clushible::config::drop_in) {
      return clushible::cli::stand_in(words);
    }
    return clushible::cli::dispatch(words);
  } catch (const clushible::engine::Interrupted& interrupted) {
    clushible::sys::say("interrupted; nothing has run");
    return 128 + interrupted.signal;
  } catch (const std::exception& error) {
    clushible::sys::say(error.what());
    return 1;
  }
}
