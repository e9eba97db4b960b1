// Lays the sources of settings over each other. From weakest to strongest: defaults, clush.conf,
// the site's file, the user's file, the chosen cluster's tables in those two, the environment, and
// flags. The user's file can tighten the site's guards but never loosen them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "clushible/config/settings.hpp"

namespace clushible::config {

// Throws `base::Error` with all problems of a file, one a line.
Settings load(const CommandLine& line);

// Defaults and flags alone, for what must work whatever the files say.
Settings load_flags(const CommandLine& line);

// Flags that give the same settings again from any directory, less the targets and what is about
// one invocation only, such as --report. They can hold secrets.
std::vector<std::string> replay_flags(const Settings& settings);

// The same flags, with a stand-in for each value that may be secret.
std::vector<std::string> without_secrets(std::vector<std::string> replay);

// The settings of `replay_flags`, with the flags of `now` laid over them.
Settings load_replay(const std::vector<std::string>& replay, const CommandLine& now);

// Where the user's own file is, or would be. Empty without a home directory.
std::filesystem::path user_config_path();

}  // namespace clushible::config
