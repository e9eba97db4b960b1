#include "clushible/sys/mounts.hpp"

#include <fmt/core.h>
#include <mntent.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

namespace clushible::sys {

std::string why_locks_are_local(const std::filesystem::path& path,
                                const std::filesystem::path& mount_table) {
  constexpr std::array local_lock_options{"nolock", "local_lock=all", "local_lock=flock",
                                          "localflock"};
  const auto close = [](FILE* file) { ::endmntent(file); };
  const std::unique_ptr<FILE, decltype(close)> table(::setmntent(mount_table.c_str(), "re"), close);
  std::error_code ignored;
  const auto resolved = weakly_canonical(absolute(path, ignored), ignored);
  std::size_t deepest = 0;
  std::string why;
  std::vector<char> line(65536);
  for (mntent mount{}; table && ::getmntent_r(table.get(), &mount, line.data(),
                                              static_cast<int>(line.size())) != nullptr;) {
    const std::filesystem::path point = mount.mnt_dir;
    // Of two mounts on one point, the later hides the earlier.
    if (std::ranges::mismatch(point, resolved).in1 != point.end() ||
        point.native().size() < deepest)
      continue;
    deepest = point.native().size();
    const auto* option = std::ranges::find_if(
        local_lock_options, [&](const char* name) { return ::hasmntopt(&mount, name) != nullptr; });
    why = option == local_lock_options.end()
              ? ""
              : fmt::format("{} is mounted with {}", mount.mnt_dir, *option);
  }
  return why;
}

}  // namespace clushible::sys
