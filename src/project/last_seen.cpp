#include "clushible/project/last_seen.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "clushible/base/text.hpp"
#include "clushible/events/event.hpp"

namespace clushible::project {
namespace {

bool is_touched_since(const std::filesystem::path& path, std::int64_t unix_ms) {
  struct stat about {};
  if (::stat(path.c_str(), &about) != 0) return errno == ENOENT;
  return about.st_ctim.tv_sec * 1000 + about.st_ctim.tv_nsec / 1'000'000 > unix_ms;
}

// Beside the playbook, a new file counts only once another names it.
bool may_be_read(const std::filesystem::path& path) {
  const std::string name = path.filename();
  if (!path.has_parent_path()) return name == "group_vars" || name == "host_vars";
  return !name.starts_with('.') && !name.ends_with('~') && name != "__pycache__";
}

}  // namespace

void LastSeen::add_files(const std::map<std::string, std::string>& digests) {
  for (const auto& [name, digest] : digests) {
    std::error_code ignored;
    if (digest != events::FilesRead::is_output &&
        std::filesystem::is_regular_file(std::filesystem::path(directory) / name, ignored)) {
      listing += fmt::format("{}{} {}\n", events::FilesRead::is_learnt, digest, name);
    }
  }
}

std::string LastSeen::text() const {
  return fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}", '\0', unix_ms, version, common, directory,
                     listing);
}

LastSeen LastSeen::from(std::string_view text) {
  const auto views = base::split(text, '\0');
  const std::vector<std::string> parts(views.begin(), views.end());
  if (parts.size() != 5) return {};
  return {std::strtoll(parts[0].c_str(), {}, 10), parts[1], parts[2], parts[3], parts[4]};
}

std::string LastSeen::listing_now() const {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!fs::is_directory(directory, ignored)) return listing;
  std::string now;
  std::set<fs::path> known, folders{""};
  for (const std::string_view line : base::split(listing, '\n')) {
    if (line.empty()) continue;
    const bool is_learnt = line.starts_with(events::FilesRead::is_learnt);
    const fs::path path = line.substr(line.find(' ') + 1);
    // One outside the project may be the runner's own.
    const bool is_edited = path.is_relative() && is_touched_since(directory / path, unix_ms) &&
                           (!is_learnt || fs::exists(directory / path, ignored));
    now += fmt::format("{}{}\n", is_edited ? "edited" : "", line);
    known.insert(path);
    if (is_learnt) continue;
    for (auto up = path.parent_path(); path.is_relative() && !up.empty(); up = up.parent_path()) {
      folders.insert(up);
    }
  }
  for (const fs::path& folder : folders) {
    for (const auto& entry : fs::directory_iterator(directory / folder, ignored)) {
      const fs::path path = folder / entry.path().filename();
      if (!known.contains(path) && !folders.contains(path) && may_be_read(path) &&
          is_touched_since(entry.path(), unix_ms)) {
        now += fmt::format("new {}\n", path.string());
      }
    }
  }
  return now;
}

}  // namespace clushible::project
