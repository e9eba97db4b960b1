// How runners are reached.
#pragma once

#include <string>
#include <vector>

#include "clushible/base/duration.hpp"

namespace clushible::connection {

enum class SshKind { automatic, libssh2, openssh };

// Empty and zero values leave the choice to ssh_config.
struct Options {
  SshKind ssh = SshKind::automatic;
  std::string ssh_program;  // empty: `ssh` from PATH
  std::string user;
  std::string identity_file;
  std::vector<std::string> ssh_options;  // further arguments of ssh, such as -F FILE or -oPort=22
  base::Millis connect_timeout{0};
  // If set, this starts the command instead of SSH. `{runner}` in a word stands for the runner,
  // and the program is appended.
  std::vector<std::string> launch_command;
};

}  // namespace clushible::connection
