#include "lock_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <random>
#include <thread>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/sys/file.hpp"
#include "clushible/sys/mounts.hpp"

namespace clushible::locks {
namespace {

constexpr int careful = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
constexpr std::string_view claim_format = "clushible claim 1";
constexpr std::ptrdiff_t claim_header_fields = 7;

std::string encode(const Claim& claim) {
  const auto& holder = claim.holder;
  auto bytes =
      fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}{0}{6}{0}{7}", '\0', claim_format, holder.user,
                  holder.controller, holder.command, holder.cluster, holder.pid, holder.since);
  for (const auto& host : claim.hosts.members()) bytes.append(1, '\0').append(host);
  return bytes;
}

Claim decode(std::string_view bytes, const std::filesystem::path& path) {
  const auto views = base::split(bytes, '\0');
  const std::vector<std::string> fields(views.begin(), views.end());
  if (std::ssize(fields) < claim_header_fields || fields[0] != claim_format) {
    throw base::Error("a run of another version holds '{}'; wait for it to end", path.string());
  }
  const auto number = [](const std::string& text) { return std::strtoll(text.c_str(), {}, 10); };
  return {{fields[1], fields[2], fields[3], fields[4], number(fields[5]), number(fields[6])},
          nodeset::NodeSet({fields.begin() + claim_header_fields, fields.end()})};
}

base::Error cannot_lock(const std::filesystem::path& path) {
  return base::Error("cannot lock hosts in '{}': {}; fix that, or name another --state-dir",
                     path.string(), sys::last_error());
}

// Retries EACCES: another user's new file is private until its creator has called `share`.
sys::Descriptor open_shared(int directory, const char* name, int flags) {
  for (int tries = 0;; ++tries) {
    sys::Descriptor file(::openat(directory, name, flags | careful));
    if (file || errno != EACCES || tries == 50) return file;
    std::this_thread::sleep_for(base::Millis(20));
  }
}

}  // namespace

std::vector<off_t> offsets_of_names(const Claim& claim) {
  std::vector<off_t> offsets;
  offsets.reserve(claim.hosts.size());
  off_t end = std::ssize(encode({claim.holder}));
  for (const auto& host : claim.hosts.members()) {
    offsets.push_back(end + 1);
    end += 1 + std::ssize(host);
  }
  return offsets;
}

void strike_out(int file, off_t offset) {
  std::ignore = ::pwrite(file, "\n", 1, offset);
}

LockDirectory::LockDirectory(const std::filesystem::path& state_dir) : path_(state_dir / "locks") {
  std::error_code ignored;
  std::filesystem::create_directories(state_dir, ignored);
  if (::stat(state_dir.c_str(), &state_) != 0) throw cannot_lock(state_dir);
  if (const std::string why = sys::why_locks_are_local(path_); !why.empty()) {
    throw base::Error(
        "cannot lock hosts in '{}': {}, so other machines would not see the locks; mount it "
        "without that, or name a local --state-dir",
        path_.string(), why);
  }
  if (::mkdir(path_.c_str(), 0700) != 0 && errno != EEXIST) throw cannot_lock(path_);
  directory_ = open_shared(AT_FDCWD, path_.c_str(), O_RDONLY | O_DIRECTORY);
  if (!directory_) throw cannot_lock(path_);
  share(directory_.get(), state_.st_mode & ALLPERMS);
  pass_gate();
}

// Gives the file the state directory's owner and group. This fails on another user's file, whose
// creator has already done it.
void LockDirectory::share(int fd, mode_t mode) const {
  if (::fchown(fd, state_.st_uid, state_.st_gid) != 0) {
    std::ignore = ::fchown(fd, static_cast<uid_t>(-1), state_.st_gid);
  }
  ::fchmod(fd, mode);
}

mode_t LockDirectory::file_mode() const {
  const mode_t writers = (state_.st_mode & 0222) | S_IWUSR;
  return writers | writers << 1;
}

sys::Descriptor LockDirectory::open_for_all(const char* name, int flags, mode_t mode) const {
  // O_CREAT alone is refused for another user's file in a sticky directory.
  sys::Descriptor file(::openat(directory_.get(), name, flags | O_CREAT | O_EXCL | careful, 0600));
  if (!file && errno == EEXIST) file = open_shared(directory_.get(), name, flags);
  struct stat about {};
  if (!file || ::fstat(file.get(), &about) != 0) throw cannot_lock(path_);
  // A hard link could point at any file, which root must not change.
  if (about.st_nlink == 1) {
    share(file.get(), mode);
  } else if ((flags & O_APPEND) != 0) {
    throw base::Error("'{}' has a second name; remove that link", (path_ / name).string());
  }
  return file;
}

void LockDirectory::append(const char* name, std::string_view text) const {
  const auto file = open_for_all(name, O_WRONLY | O_APPEND, file_mode() | (state_.st_mode & 0444));
  if (!sys::write_all(file.get(), text) || ::fdatasync(file.get()) != 0) throw cannot_lock(path_);
}

void LockDirectory::pass_gate() {
  gate_ = open_for_all("gate", O_RDWR, file_mode());

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (::flock(gate_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw cannot_lock(path_);
    if (std::chrono::steady_clock::now() > deadline) {
      throw base::Error("'{}' has been held for a minute; look for a suspended clushible",
                        (path_ / "gate").string());
    }
    std::this_thread::sleep_for(base::Millis(5));
  }
}

std::vector<Claim> LockDirectory::live_claims() const {
  std::vector<Claim> claims;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    if (entry.path().extension() != ".claim") continue;
    const auto name = entry.path().filename();
    // Opened only for reading, it may come with an NFSv4 delegation, under which the client grants
    // the lock itself. That happens if the holder's mount has the same client identity as ours.
    const sys::Descriptor file(::openat(directory_.get(), name.c_str(), O_RDWR | careful));
    if (!file && errno == ENOENT) continue;
    if (!file) throw cannot_lock(entry.path());
    if (::flock(file.get(), LOCK_SH | LOCK_NB) == 0) {
      ::unlinkat(directory_.get(), name.c_str(), 0);
    } else if (errno == EWOULDBLOCK) {
      claims.push_back(decode(sys::read_all(file.get(), entry.path().string()), entry.path()));
    } else {
      throw cannot_lock(entry.path());
    }
  }
  return claims;
}

std::pair<std::filesystem::path, sys::Descriptor> LockDirectory::add(const Claim& claim) const {
  const auto name = fmt::format("{}-{:08x}.claim", claim.holder.pid, std::random_device{}());
  sys::Descriptor file(
      ::openat(directory_.get(), name.c_str(), O_RDWR | O_CREAT | O_EXCL | careful, 0600));
  if (!file) throw cannot_lock(path_);
  share(file.get(), file_mode());
  // The sync is for controllers on other machines, if the directory is on NFS.
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0 || !sys::write_all(file.get(), encode(claim)) ||
      ::fdatasync(file.get()) != 0) {
    throw cannot_lock(path_);
  }
  return {path_ / name, std::move(file)};
}

}  // namespace clushible::locks
