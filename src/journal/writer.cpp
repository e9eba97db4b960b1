#include "clushible/journal/writer.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access.hpp"
#include "clushible/journal/codec.hpp"
#include "clushible/journal/secrets.hpp"

namespace clushible::journal {
namespace {

constexpr std::size_t max_pending = std::size_t{256} << 10;

}  // namespace

Writer::Writer(std::filesystem::path path, std::optional<gid_t> readers)
    : path_(std::move(path)), pending_(header) {
  make_directory(path_.parent_path(), readers);
  file_ = sys::Descriptor(
      ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file_) {
    failure_ = sys::last_error();
    return;
  }
  share_file(file_.get(), readers);
  // Where the file system has no locks, the journal is still worth having.
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  ::fcntl(file_.get(), F_OFD_SETLK, &lock);
}

void Writer::append(const events::Event& event) {
  if (!failure_.empty()) return;
  const auto* run = std::get_if<events::RunStarted>(&event.what);
  if (run != nullptr && run->withholds && !save_secrets(path_, run->whole)) {
    failure_ = sys::last_error();
    return;
  }
  repeats_.encode(event, written_ + pending_.size(), pending_);
  if (pending_.size() >= max_pending) flush();
}

void Writer::flush() {
  if (failure_.empty() && !sys::write_all(file_.get(), pending_)) failure_ = sys::last_error();
  written_ += pending_.size();
  pending_.clear();
}

void Writer::sync() {
  flush();
  if (failure_.empty() && ::fdatasync(file_.get()) != 0) failure_ = sys::last_error();
}

}  // namespace clushible::journal
