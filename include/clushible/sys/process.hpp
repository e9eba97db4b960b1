// Child processes, started from an argument vector that no shell parses. Each child leads a
// process group of its own, so a Ctrl-C at the terminal reaches only this program.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "clushible/base/duration.hpp"
#include "clushible/sys/descriptor.hpp"

namespace clushible::sys {

struct Command {
  std::vector<std::string> argv;         // argv[0] is looked up on PATH
  std::string directory;                 // empty: the current one
  std::vector<std::string> environment;  // NAME=VALUE, laid over this program's
  int inherited = -1;                    // if open, the child has it as descriptor 3
};

struct Child {
  pid_t pid = -1;
  Descriptor input, output, errors;  // our ends of its three pipes
};

// Throws `base::Error` if the program cannot be started. The caller reaps the child.
Child spawn(const Command& command);

struct Completed {
  int status = 0;  // the exit status, or 128 plus the signal
  bool timed_out = false;
  std::string output, errors;
};

// Runs `command` to its end with `input` on its standard input. Its process group is killed at
// `timeout`. More than `limit` bytes of output is an error.
Completed run(const Command& command, base::Millis timeout, std::string_view input = {},
              std::size_t limit = std::size_t{64} << 20);

// The executable that `program` names, as a path or on PATH, for a child that starts in
// `directory`. Nothing if there is none.
std::optional<std::filesystem::path> find_program(const std::string& program,
                                                  const std::filesystem::path& directory = {});

// The exit status in a status from waitpid, or 128 plus the signal.
int exit_status(int wait_status);

}  // namespace clushible::sys
