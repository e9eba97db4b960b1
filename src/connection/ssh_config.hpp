// The settings for one host. `ssh -G` resolves them, so Match, Include and every other rule of
// ssh_config mean here what they mean to ssh.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/connection/options.hpp"

namespace clushible::connection {

class SshConfig {
 public:
  SshConfig() = default;
  // From what `ssh -G` printed.
  explicit SshConfig(std::string_view dump);
  // OpenSSH's defaults, for a machine without an ssh program.
  static SshConfig built_in(const std::string& runner, const Options& options);

  // Keywords are in lower case. Empty if unset or "none".
  std::string value(std::string_view keyword) const;
  std::vector<std::string> values(std::string_view keyword) const;
  bool mentions(std::string_view keyword) const { return settings_.contains(keyword); }
  // Whether it is set to anything but "no".
  bool enabled(std::string_view keyword) const;

 private:
  std::multimap<std::string, std::string, std::less<>> settings_;
};

// The ssh program and its arguments, ending with `--` and the runner. `more` goes before those two.
std::vector<std::string> ssh_command(const Options& options, const std::vector<std::string>& more,
                                     const std::string& runner);

}  // namespace clushible::connection
