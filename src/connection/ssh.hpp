// A runner over SSH: chooses between libssh2 and the `ssh` program, and tries again where that can
// help. The remote shell prints a marker before it becomes the program. Input is held back until
// then, so a failed try has run nothing, and what the login printed is not taken for output.
#pragma once

#include <memory>
#include <string>

#include "clushible/connection/connection.hpp"
#include "wait.hpp"

namespace clushible::connection {

std::unique_ptr<Connection> start_ssh(Loop& loop, const std::string& runner,
                                      const std::string& program, const Options& options,
                                      Handlers handlers);

}  // namespace clushible::connection
