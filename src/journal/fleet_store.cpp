#include "clushible/journal/fleet_store.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "access.hpp"
#include "clushible/base/error.hpp"
#include "clushible/journal/fleet_file.hpp"
#include "clushible/journal/reader.hpp"
#include "clushible/sys/descriptor.hpp"
#include "clushible/sys/file.hpp"

namespace clushible::journal {
namespace {

namespace fs = std::filesystem;

constexpr int max_listings = 10;
constexpr std::time_t oldest_draft_seconds = 3600;

class FleetReader {
 public:
  explicit FleetReader(const Store& store)
      : store_(store), directory_(store.directory().parent_path() / "fleet") {}

  KnownFleet read(const state::RunState* finished) && {
    try {
      // Journals are listed before fleet files are read, so a journal that was pruned earlier is
      // already in one of those files.
      read_journals(store_.journals(), finished);
    } catch (const base::Error& error) {
      known_.refusal = error.what();
    }
    known_.state = std::move(file_.state);
    return std::move(known_);
  }

 private:
  // False if another process has replaced the file since it was listed.
  bool read_file(const fs::path& path) {
    const sys::Descriptor file(
        ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    struct stat about {};
    if (!file || ::fstat(file.get(), &about) != 0) return errno != ENOENT && errno != ESTALE;
    std::string bytes;
    try {
      bytes = sys::read_all(file.get(), path.string(), SIZE_MAX);
    } catch (const base::Error&) {
      return false;
    }
    try {
      if (!decode(bytes, path.string(), file_)) {
        set_aside(path);
      } else if (about.st_uid == ::geteuid()) {
        own_files_.push_back(path);
      }
    } catch (const base::Error& error) {
      known_.refusal = error.what();
    }
    return true;
  }

  void set_aside(const fs::path& path) {
    const auto aside = fs::path(path).replace_extension(".damaged");
    const bool is_moved = ::rename(path.c_str(), aside.c_str()) == 0;
    known_.warnings.push_back(
        fmt::format("'{}' is damaged; the state of hosts now goes back only as far as the journals",
                    (is_moved ? aside : path).string()));
  }

  void read_files() {
    for (int listings = 0; listings < max_listings; ++listings) {
      bool is_whole = true;
      std::error_code ignored;
      for (const auto& entry : fs::directory_iterator(directory_, ignored)) {
        const fs::path& path = entry.path();
        if (path.extension() == ".tmp") drafts_.push_back(path);
        if (path.extension() != ".fleet" || files_read_.contains(path)) continue;
        if (read_file(path)) {
          files_read_.insert(path);
        } else {
          is_whole = false;
        }
      }
      if (is_whole) return;
    }
    throw base::Error("cannot read the files in '{}'; check that file system", directory_.string());
  }

  void read_journals(const std::vector<fs::path>& journals, const state::RunState* finished) {
    read_files();
    std::vector<fs::path> live;
    decltype(FleetFile::journals) present;
    std::vector<std::string> added;
    for (const fs::path& journal : journals) {
      const std::string id = journal.stem();
      struct stat about {};
      if (::stat(journal.c_str(), &about) != 0) {
        read_files();  // it has just been pruned
        continue;
      }
      const auto size = static_cast<std::uint64_t>(about.st_size);
      // Without locks a run in progress looks dead, and is read again when its journal has grown.
      if (const auto held = file_.journals.find(id);
          held != file_.journals.end() && held->second == size) {
        known_.saved.insert(id);
      } else if (finished != nullptr && finished->run().id == id) {
        file_.state.add(*finished);
        added.push_back(id);
      } else if (in_progress(journal)) {
        live.push_back(journal);
        continue;
      } else if (add_journal(journal, false)) {
        added.push_back(id);
      } else {
        continue;
      }
      present[id] = size;
    }
    file_.journals = std::move(present);
    if ((!added.empty() || own_files_.size() > 1) && save()) {
      known_.saved.insert(added.begin(), added.end());
    }
    for (const fs::path& journal : live) add_journal(journal, true);
  }

  bool add_journal(const fs::path& journal, bool live) {
    state::RunState run;
    try {
      Reader(journal).read([&](const events::Event& event) { run.apply(event); });
    } catch (const base::Error& error) {
      std::error_code ignored;
      if (fs::exists(journal, ignored)) known_.warnings.emplace_back(error.what());
      read_files();  // in case it has just been pruned
      return false;
    }
    if (run.started()) file_.state.add(run, live && !run.ended());
    return true;
  }

  bool save() {
    std::random_device random;
    const auto path = directory_ / fmt::format("{:08x}{:08x}.fleet", random(), random());
    file_.state.forget_unused_runs();
    try {
      const auto readers = store_.readers();
      make_directory(directory_, readers);
      sys::write_file(path, encode(file_), S_IRUSR | S_IWUSR);
      const sys::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
      share_file(file.get(), readers);
    } catch (const base::Error& error) {
      known_.unsaved = error.what();
      return false;
    }
    // Syncs the new name before removing the old files, so that a power loss cannot leave neither.
    ::fsync(sys::Descriptor(::open(directory_.c_str(), O_DIRECTORY | O_CLOEXEC)).get());
    for (const fs::path& old : own_files_) ::unlink(old.c_str());
    for (const fs::path& draft : drafts_) {
      struct stat about {};
      if (::lstat(draft.c_str(), &about) == 0 &&
          std::time(nullptr) - about.st_mtime > oldest_draft_seconds) {
        ::unlink(draft.c_str());
      }
    }
    return true;
  }

  const Store& store_;
  const fs::path directory_;
  FleetFile file_;
  KnownFleet known_;
  std::set<fs::path> files_read_;
  std::vector<fs::path> own_files_, drafts_;
};

}  // namespace

KnownFleet read_fleet(const Store& store, const state::RunState* finished) {
  return FleetReader(store).read(finished);
}

}  // namespace clushible::journal
