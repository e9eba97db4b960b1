// The two actions of posix_spawn that glibc 2.28 lacks, for any glibc.
#pragma once

#include <spawn.h>

#include <string>
#include <vector>

#include "clushible/sys/process.hpp"

namespace clushible::sys {

// Has the child close its descriptors above `last`.
void close_descriptors_above(int last, posix_spawn_file_actions_t& actions);

// Has the child start in `command.directory`, and returns the argument vector to spawn. Throws
// `base::Error`.
std::vector<std::string> change_directory(const Command& command,
                                          posix_spawn_file_actions_t& actions);

}  // namespace clushible::sys
