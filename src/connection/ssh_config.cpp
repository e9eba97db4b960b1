#include "ssh_config.hpp"

#include <fmt/core.h>

#include "clushible/base/text.hpp"

namespace clushible::connection {

SshConfig::SshConfig(std::string_view dump) {
  for (const auto line : base::split(dump, '\n')) {
    const auto space = line.find(' ');
    if (space == line.npos) continue;
    settings_.emplace(line.substr(0, space), base::trim(line.substr(space + 1)));
  }
}

SshConfig SshConfig::built_in(const std::string& runner, const Options& options) {
  SshConfig config(
      "port 22\n"
      "pubkeyauthentication yes\n"
      "userknownhostsfile ~/.ssh/known_hosts ~/.ssh/known_hosts2\n"
      "globalknownhostsfile /etc/ssh/ssh_known_hosts /etc/ssh/ssh_known_hosts2\n");
  config.settings_.emplace("hostname", runner);
  config.settings_.emplace("user", options.user);
  if (!options.identity_file.empty()) {
    config.settings_.emplace("identityfile", options.identity_file);
  } else {
    config.settings_.emplace("identityfile", "~/.ssh/id_ecdsa");
    config.settings_.emplace("identityfile", "~/.ssh/id_ed25519");
  }
  return config;
}

std::string SshConfig::value(std::string_view keyword) const {
  const auto all = values(keyword);
  return all.empty() || all.front() == "none" ? "" : all.front();
}

std::vector<std::string> SshConfig::values(std::string_view keyword) const {
  std::vector<std::string> found;
  for (auto [at, end] = settings_.equal_range(keyword); at != end; ++at) {
    found.push_back(at->second);
  }
  return found;
}

bool SshConfig::enabled(std::string_view keyword) const {
  const auto text = value(keyword);
  return !text.empty() && text != "no" && text != "false";
}

std::vector<std::string> ssh_command(const Options& options, const std::vector<std::string>& more,
                                     const std::string& runner) {
  // The first value of a setting wins. A master of our own would take other people's sessions down
  // when we drop it; one that already runs is still used.
  std::vector<std::string> argv{options.ssh_program.empty() ? "ssh" : options.ssh_program,
                                "-oBatchMode=yes", "-oControlMaster=no", "-oRemoteCommand=none"};
  if (!options.user.empty()) argv.insert(argv.end(), {"-l", options.user});
  if (!options.identity_file.empty()) argv.insert(argv.end(), {"-i", options.identity_file});
  if (options.connect_timeout.count() > 0) {
    const auto seconds = std::chrono::ceil<std::chrono::seconds>(options.connect_timeout);
    argv.push_back(fmt::format("-oConnectTimeout={}", seconds.count()));
  }
  argv.insert(argv.end(), options.ssh_options.begin(), options.ssh_options.end());
  argv.insert(argv.end(), more.begin(), more.end());
  argv.insert(argv.end(), {"-T", "--", runner});
  return argv;
}

}  // namespace clushible::connection
