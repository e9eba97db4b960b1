#include "clushible/sys/mounts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <sstream>

#include "clushible/base/text.hpp"

namespace clushible::sys {
namespace {

constexpr std::size_t mount_point_field = 4;
constexpr auto local_lock_options =
    std::to_array<std::string_view>({"nolock", "local_lock=all", "local_lock=flock", "localflock"});

// The kernel writes a blank or a backslash as a backslash and three octal digits.
std::filesystem::path mount_point_of(std::string_view field) {
  std::string text;
  for (std::size_t at = 0; at < field.size(); ++at) {
    auto byte = static_cast<unsigned char>(field[at]);
    if (byte == '\\' && at + 3 < field.size()) {
      std::from_chars(field.data() + at + 1, field.data() + at + 4, byte, 8);
      at += 3;
    }
    text += static_cast<char>(byte);
  }
  return text;
}

}  // namespace

std::string why_locks_are_local(const std::filesystem::path& path, std::string_view mountinfo) {
  std::filesystem::path deepest;
  std::string_view options;
  for (const std::string_view line : base::split(mountinfo, '\n')) {
    const auto fields = base::split(line, ' ');
    if (fields.size() <= mount_point_field) continue;
    const std::filesystem::path point = mount_point_of(fields[mount_point_field]);
    // Of two mounts on one point, the later hides the earlier.
    if (std::ranges::mismatch(point, path).in1 == point.end() &&
        point.native().size() >= deepest.native().size()) {
      deepest = point;
      options = fields.back();
    }
  }
  const auto given = base::split(options, ',');
  const auto* option = std::ranges::find_first_of(local_lock_options, given);
  if (option == local_lock_options.end()) return {};
  return fmt::format("{} is mounted with {}", deepest.string(), *option);
}

std::string why_locks_are_local(const std::filesystem::path& path) {
  std::ostringstream mountinfo;
  mountinfo << std::ifstream("/proc/self/mountinfo").rdbuf();
  std::error_code ignored;
  return why_locks_are_local(weakly_canonical(absolute(path, ignored), ignored), mountinfo.str());
}

}  // namespace clushible::sys
