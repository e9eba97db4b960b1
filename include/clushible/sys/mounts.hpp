// What the kernel's table of mounts says about a path.
#pragma once

#include <filesystem>
#include <string>

namespace clushible::sys {

// Why a lock on a file under `path` would not exclude other machines that mount it, such as
// "/home is mounted with nolock"; empty if it would. `path` need not exist yet.
std::string why_locks_are_local(const std::filesystem::path& path,
                                const std::filesystem::path& mount_table = "/proc/self/mounts");

}  // namespace clushible::sys
