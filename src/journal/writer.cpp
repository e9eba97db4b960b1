#include "clushible/journal/writer.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clushible/journal/codec.hpp"

namespace clushible::journal {
namespace {

constexpr std::size_t most_pending = std::size_t{256} << 10;

// Private, unless the site has made its state directory for several users.
void make_runs_directory(const std::filesystem::path& runs) {
  const auto state = runs.parent_path();
  std::error_code ignored;  // opening the journal then fails, and says why
  std::filesystem::create_directories(state.parent_path(), ignored);
  ::mkdir(state.c_str(), S_IRWXU);
  struct stat about {};
  const bool shared = ::stat(state.c_str(), &about) == 0 && (about.st_mode & (S_IWGRP | S_IWOTH));
  if (::mkdir(runs.c_str(), S_IRWXU) != 0 || !shared) return;
  const sys::Descriptor made(::open(runs.c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  // Only a member of the directory's group may give it to that group.
  const bool grouped = ::fchown(made.get(), static_cast<uid_t>(-1), about.st_gid) == 0;
  const bool open_to_all = (about.st_mode & S_IWOTH) != 0;
  if (grouped || open_to_all) ::fchmod(made.get(), (about.st_mode & ALLPERMS) | S_ISVTX);
}

}  // namespace

Writer::Writer(std::filesystem::path path) : path_(std::move(path)), pending_(header) {
  make_runs_directory(path_.parent_path());
  file_ = sys::Descriptor(
      ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file_) {
    failure_ = sys::last_error();
    return;
  }
  // Where the file system has no locks, the journal is still worth having.
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  ::fcntl(file_.get(), F_OFD_SETLK, &lock);
}

void Writer::append(const model::Event& event) {
  if (!failure_.empty()) return;
  encode(event, pending_);
  if (pending_.size() >= most_pending) flush();
}

void Writer::flush() {
  if (failure_.empty() && !sys::write_all(file_.get(), pending_)) failure_ = sys::last_error();
  pending_.clear();
}

void Writer::sync() {
  flush();
  if (failure_.empty() && ::fdatasync(file_.get()) != 0) failure_ = sys::last_error();
}

}  // namespace clushible::journal
