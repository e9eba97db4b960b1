// The runs under a state directory: runs/ID.journal, each with its .summary and .secrets.
//
// Several people may share the directory. A journal tells `retry` what to run, so one is taken for
// a person's own only if that person or root owns the file, whatever it says inside.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/journal/identity.hpp"
#include "clushible/journal/options.hpp"

namespace clushible::journal {

constexpr std::string_view system_state_directory = "/var/lib/clushible";

// The option; or $CLUSHIBLE_STATE_DIR; or the system's if that can be written or made; or
// clushible in the user's XDG state directory. The path is absolute and need not exist yet.
std::filesystem::path state_directory(const Options& options);
// Whether the system's exists, as for cron's runs, and this user cannot write it.
bool misses_system_directory(const Options& options);

// Whether the file belongs to this user, to the one behind sudo, or to root.
bool trusted(const std::filesystem::path& journal);

class Store {
 public:
  enum class Kind : std::uint8_t { any, check };

  explicit Store(const Options& options)
      : runs_(state_directory(options) / "runs"), group_(options.group) {}

  const std::filesystem::path& directory() const { return runs_; }
  std::filesystem::path journal_of(std::string_view id) const;

  // The group that may read new files. Throws `base::Error` if this user cannot give it any.
  std::optional<gid_t> readers() const;

  // Those that this user may read, newest first.
  std::vector<std::filesystem::path> journals() const;

  // `run` is an id, the start or end of just one, or the path of a journal. If it is empty or
  // `last`, it is the person's latest run. Throws `base::Error` if there is no such run.
  std::filesystem::path find(std::string_view run, const Person& person) const;
  std::filesystem::path latest(const Person& person, Kind kind = Kind::any) const;

 private:
  std::filesystem::path runs_;
  std::string group_;
};

}  // namespace clushible::journal
