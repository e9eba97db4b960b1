// A child process as a connection: the program itself, `ssh`, or a site's launch command.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "clushible/connection/connection.hpp"
#include "wait.hpp"

namespace clushible::connection {

// What a dropped connection does to a child that still runs, besides closing its pipes.
enum class OnDrop {
  leave,  // it does the work itself, and needs time to clean up
  kill,   // it only carries bytes, and would wait for a frozen runner for ever
};

// `how`, unless empty, goes to the `chosen` handler.
std::unique_ptr<Connection> start_child(Loop& loop, std::vector<std::string> argv, OnDrop on_drop,
                                        std::string how, Handlers handlers);

}  // namespace clushible::connection
