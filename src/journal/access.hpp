// Who may read what is written under a state directory: its owner and root, and also the group that
// the site has named for that, if any.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

namespace clushible::journal {

// A directory of the state directory, and that one too. Both are private, unless the site has made
// its state directory for several users, or has named `readers`. A failure shows when a file is
// made.
void make_directory(const std::filesystem::path& directory, std::optional<gid_t> readers);

// Lets the group read an open file.
void share_file(int fd, std::optional<gid_t> readers);

}  // namespace clushible::journal
