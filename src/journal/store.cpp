#include "clushible/journal/store.hpp"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/journal/reader.hpp"
#include "clushible/sys/environment.hpp"

namespace clushible::journal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view journal_ending = ".journal";

bool allowed(const fs::path& path, int access) {
  return ::faccessat(AT_FDCWD, path.c_str(), access, AT_EACCESS) == 0;
}

fs::path default_directory() {
  fs::path system = system_state_directory;
  if (allowed(allowed(system, F_OK) ? system : system.parent_path(), W_OK | X_OK)) return system;
  if (const fs::path xdg = sys::variable("XDG_STATE_HOME"); xdg.is_absolute()) {
    return xdg / "clushible";
  }
  fs::path home = sys::variable("HOME");
  if (const auto* entry = home.empty() ? ::getpwuid(::geteuid()) : nullptr) home = entry->pw_dir;
  if (home.empty()) throw base::Error("this user has no home directory; give --state-dir");
  return home / ".local/state/clushible";
}

// Goes by the file's owner, since a user can write any name into their own journal.
bool is_owned_by(const fs::path& journal, const std::string& user) {
  struct stat about {};
  const auto* entry = ::getpwnam(user.c_str());
  return entry != nullptr && ::lstat(journal.c_str(), &about) == 0 && about.st_uid == entry->pw_uid;
}

}  // namespace

fs::path state_directory(const Options& options) {
  fs::path chosen = options.state_dir;
  if (chosen.empty()) chosen = sys::variable("CLUSHIBLE_STATE_DIR");
  return fs::absolute(chosen.empty() ? default_directory() : chosen);
}

bool misses_system_directory(const Options& options) {
  const fs::path system = system_state_directory;
  return state_directory(options) != system && allowed(system, F_OK) && !allowed(system, W_OK);
}

bool trusted(const fs::path& journal) {
  struct stat about {};
  if (::lstat(journal.c_str(), &about) != 0) return false;
  return about.st_uid == ::geteuid() || about.st_uid == 0 ||
         sys::variable("SUDO_UID") == std::to_string(about.st_uid);
}

fs::path Store::journal_of(std::string_view id) const {
  return runs_ / std::string(id).append(journal_ending);
}

std::optional<gid_t> Store::readers() const {
  if (group_.empty()) return std::nullopt;
  const auto* entry = ::getgrnam(group_.c_str());
  if (entry == nullptr) {
    throw base::Error("there is no group '{}' to read the journals; correct [history] group",
                      group_);
  }
  const gid_t group = entry->gr_gid;
  if (::geteuid() != 0 && ::getegid() != group && ::group_member(group) == 0) {
    throw base::Error(
        "only members of the group '{}' can make journals readable by it; join it, use sudo, or "
        "name a group of yours with --journal-group",
        group_);
  }
  return group;
}

std::vector<fs::path> Store::journals() const {
  std::vector<fs::path> found;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(runs_, error)) {
    const auto& path = entry.path();
    if (path.native().ends_with(journal_ending) && allowed(path, R_OK)) found.push_back(path);
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw base::Error("cannot read '{}': {}", runs_.string(), error.message());
  }
  std::ranges::sort(found, std::greater(), &fs::path::native);
  return found;
}

fs::path Store::latest(const Person& person, Kind kind) const {
  const auto all = journals();
  for (const auto& journal : all) {
    const bool is_trusted = trusted(journal);
    if (!is_trusted && !person.is_named) continue;
    const auto start = read_start(journal);
    if (start && person.started(*start) && (kind == Kind::any || start->check) &&
        (is_trusted || is_owned_by(journal, start->user))) {
      return journal;
    }
    // An empty journal may be this person's latest run. Skipping it would silently pick an older
    // one.
    if (!start && is_trusted && !in_progress(journal)) {
      throw base::Error("run {} left no record of itself; name another from 'clushible runs'",
                        journal.stem().string());
    }
  }
  std::string advice = all.empty() ? "" : "; 'clushible runs' lists those of others";
  if (kind == Kind::check) advice = "; make one with --check" + advice;
  if (person.is_named && ::geteuid() != 0) {
    advice += "; only root reads others' journals, unless the site sets [history] group";
  }
  throw base::Error("there is no {}run by {}{} in '{}'{}", kind == Kind::check ? "check " : "",
                    person.user.empty() ? "cron" : person.user,
                    person.cluster.empty() ? "" : " on cluster " + person.cluster,
                    runs_.parent_path().string(), advice);
}

fs::path Store::find(std::string_view run, const Person& person) const {
  if (run.empty() || run == "last") return latest(person);
  if (run.find('/') != std::string_view::npos || run.ends_with(journal_ending)) return run;
  if (allowed(journal_of(run), F_OK)) return journal_of(run);
  auto matches = journals();
  std::erase_if(matches, [&](const fs::path& journal) {
    const auto id = journal.stem().string();
    return !id.starts_with(run) && !id.ends_with(run);
  });
  if (matches.size() == 1) return matches.front();
  if (matches.empty()) {
    throw base::Error("there is no run '{}' in '{}'; 'clushible runs' lists them", run,
                      runs_.parent_path().string());
  }
  throw base::Error("'{}' fits {} runs, such as {} and {}; give more of the id", run,
                    matches.size(), matches[0].stem().string(), matches[1].stem().string());
}

}  // namespace clushible::journal
