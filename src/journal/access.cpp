#include "access.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clushible/sys/descriptor.hpp"

namespace clushible::journal {
namespace {

constexpr auto same_owner = static_cast<uid_t>(-1);

void make_private_or_shared(const std::filesystem::path& directory) {
  const auto state = directory.parent_path();
  std::error_code ignored;
  std::filesystem::create_directories(state.parent_path(), ignored);
  ::mkdir(state.c_str(), S_IRWXU);
  struct stat about {};
  const bool shared = ::stat(state.c_str(), &about) == 0 && (about.st_mode & (S_IWGRP | S_IWOTH));
  if (::mkdir(directory.c_str(), S_IRWXU) != 0 || !shared) return;
  const sys::Descriptor made(::open(directory.c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  // Only a member of the directory's group may give it to that group.
  const bool grouped = ::fchown(made.get(), same_owner, about.st_gid) == 0;
  const bool open_to_all = (about.st_mode & S_IWOTH) != 0;
  if (grouped || open_to_all) ::fchmod(made.get(), (about.st_mode & ALLPERMS) | S_ISVTX);
}

// A directory that the site has opened to anyone but its owner is left as the site made it.
void share_directory(const std::filesystem::path& path, int flags, gid_t readers) {
  const sys::Descriptor directory(::open(path.c_str(), O_DIRECTORY | O_CLOEXEC | flags));
  struct stat about {};
  if (::fstat(directory.get(), &about) != 0 || (about.st_mode & (S_IRWXG | S_IRWXO)) != 0) return;
  if (::fchown(directory.get(), same_owner, readers) == 0) {
    ::fchmod(directory.get(), (about.st_mode & ALLPERMS) | S_IRGRP | S_IXGRP);
  }
}

}  // namespace

void make_directory(const std::filesystem::path& directory, std::optional<gid_t> readers) {
  make_private_or_shared(directory);
  if (!readers) return;
  share_directory(directory.parent_path(), 0, *readers);
  share_directory(directory, O_NOFOLLOW, *readers);
}

void share_file(int fd, std::optional<gid_t> readers) {
  if (readers && ::fchown(fd, same_owner, *readers) == 0) {
    ::fchmod(fd, S_IRUSR | S_IWUSR | S_IRGRP);
  }
}

}  // namespace clushible::journal
