#include "spawn_actions.hpp"

#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "clushible/base/error.hpp"

namespace clushible::sys {

#if __GLIBC_PREREQ(2, 34)

void close_descriptors_above(int last, posix_spawn_file_actions_t& actions) {
  posix_spawn_file_actions_addclosefrom_np(&actions, last + 1);
}

std::vector<std::string> change_directory(const Command& command,
                                          posix_spawn_file_actions_t& actions) {
  if (!command.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
  }
  return command.argv;
}

#else

// glibc ignores a descriptor that has been closed by the time of the spawn.
void close_descriptors_above(int last, posix_spawn_file_actions_t& actions) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int fd = std::stoi(entry.path().filename());
    if (fd > last) posix_spawn_file_actions_addclose(&actions, fd);
  }
}

// A shell changes the directory. What it would report only as an exit status is checked first.
std::vector<std::string> change_directory(const Command& command,
                                          posix_spawn_file_actions_t& /*actions*/) {
  if (command.directory.empty()) return command.argv;
  const auto failure = [&] {
    return base::Error("cannot run '{}': {}", command.argv.at(0), last_error());
  };
  const auto directory = std::filesystem::absolute(command.directory) / ".";
  if (::access(directory.c_str(), X_OK) != 0) throw failure();
  const auto program = find_program(command.argv.at(0), directory);
  errno = ENOENT;
  if (!program) throw failure();
  std::vector<std::string> argv{"/bin/sh", "-c", R"(cd -P "$0" && exec "$@")", directory, *program};
  argv.insert(argv.end(), command.argv.begin() + 1, command.argv.end());
  return argv;
}

#endif

}  // namespace clushible::sys
