// Work that may block, such as reading a home directory or resolving a name, on a thread of its
// own. Nothing ever waits for that thread, so a hung file system cannot hold up the end of a run.
#pragma once

#include <functional>
#include <string>

#include "wait.hpp"

namespace clushible::connection {

// `work` must own all that it touches. `done` is called on the loop, with the message of what
// `work` threw, unless the result has been closed or destroyed by then. Throws `base::Error`.
Watch run_off_loop(Loop& loop, std::function<void()> work,
                   std::function<void(const std::string& error)> done);

}  // namespace clushible::connection
