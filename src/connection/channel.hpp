// The libssh2 kind of connection: one command on one channel of a session of its own.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "failure.hpp"
#include "plan.hpp"
#include "wait.hpp"

namespace clushible::connection {

// `command` is for the remote login shell. Until it has started, the end comes through `failed`
// instead of `handlers.closed`.
std::unique_ptr<Connection> start_libssh2(Loop& loop, Plan plan, base::Millis timeout,
                                          std::string command, Handlers handlers,
                                          std::function<void(const Failure&)> failed);

}  // namespace clushible::connection
