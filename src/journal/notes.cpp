#include "clushible/journal/notes.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "access.hpp"
#include "clushible/base/digest.hpp"
#include "clushible/base/error.hpp"
#include "clushible/sys/descriptor.hpp"
#include "clushible/sys/file.hpp"

namespace clushible::journal {
namespace {

std::filesystem::path path_of_note(const Store& store, std::string_view subject) {
  return store.directory().parent_path() / "notes" / base::hex_digest(subject);
}

}  // namespace

std::string read_note(const Store& store, std::string_view subject) {
  const auto path = path_of_note(store, subject);
  const sys::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  try {
    return file ? sys::read_all(file.get(), path.string()) : "";
  } catch (const base::Error&) {
    return "";
  }
}

// Not `sys::write_file`, which would follow a link that another user of the directory has made.
void write_note(const Store& store, std::string_view subject, std::string_view text) {
  const auto path = path_of_note(store, subject);
  if (text.empty()) return static_cast<void>(::unlink(path.c_str()));
  const auto draft = fmt::format("{}.{:08x}", path.string(), std::random_device{}());
  try {
    const auto readers = store.readers();
    make_directory(path.parent_path(), readers);
    const sys::Descriptor file(
        ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
    share_file(file.get(), readers);
    if (!sys::write_all(file.get(), text) || ::rename(draft.c_str(), path.c_str()) != 0) {
      ::unlink(draft.c_str());
    }
  } catch (const base::Error&) {
    return;
  }
}

}  // namespace clushible::journal
