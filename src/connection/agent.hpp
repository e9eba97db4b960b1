// A non-blocking client of ssh-agent; libssh2's own blocks. Each call returns nothing while the
// answer is pending, and is to be repeated after `wake`. A missing or broken agent has no keys.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "wait.hpp"

namespace clushible::connection {

class Agent {
 public:
  Agent(Loop& loop, const std::string& socket_path, std::function<void()> wake);

  // Whether it had too many connections waiting to take this one.
  bool busy() const { return busy_; }

  std::optional<std::vector<std::string>> public_keys();
  // The bare signature; empty if the agent refuses.
  std::optional<std::string> sign(std::string_view public_key, std::string_view data);

 private:
  std::optional<std::string> ask(char request, const std::string& body, char expected);

  std::function<void()> wake_;
  Watch socket_;
  bool busy_ = false, asked_ = false;
  std::string answer_;
};

}  // namespace clushible::connection
