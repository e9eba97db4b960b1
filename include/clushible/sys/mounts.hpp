// What the kernel's table of mounts says about a path.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace clushible::sys {

// Why a lock on a file under `path` would not exclude other machines that mount it, such as
// "/home is mounted with nolock"; empty if it would. `path` is absolute and has no links.
std::string why_locks_are_local(const std::filesystem::path& path, std::string_view mountinfo);
// The same for this process's mounts, and any path. It need not exist yet.
std::string why_locks_are_local(const std::filesystem::path& path);

}  // namespace clushible::sys
