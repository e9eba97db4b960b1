// The site's command before or after a wave, in a shell, without blocking the run.
//
// The shell is started early and blocks on its standard input until `release`. If this process dies
// first, the command still runs, with every host counted as failed.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/sys/process.hpp"

namespace clushible::hooks {

class WaveCommand {
 public:
  using Output = std::function<void(std::string_view line)>;

  // `environment` holds CLUSHIBLE_NODES. The descriptor `locks` stays open until the command has
  // ended. Throws `base::Error` if there can be no shell.
  WaveCommand(const std::string& command, std::vector<std::string> environment, int locks = -1);

  // Lets it run, with these node sets as CLUSHIBLE_OK_NODES and CLUSHIBLE_FAILED_NODES.
  void release(std::string_view ok, std::string_view failed);
  // Sends SIGTERM to its process group the first time, and SIGKILL after that.
  void terminate();

  // Passes on what it has printed. Once it has ended, gives its exit status.
  std::optional<int> poll(const Output& output);

 private:
  sys::Child child_;
  std::string unfinished_line_;
  std::optional<int> status_;
  bool is_terminated_ = false;
};

}  // namespace clushible::hooks
