// The files behind `Locks`: a claim file for each run, and the file `gate`, a mutex that lets one
// run at a time read the claims and add its own. Exactly those who may write to the state directory
// can use them.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <utility>
#include <vector>

#include "clushible/locks/locks.hpp"

namespace clushible::locks {

struct Claim {
  Holder holder;
  nodeset::NodeSet hosts;
};

// Where the name of each member of `claim.hosts` starts in the claim's file.
std::vector<off_t> offsets_of_names(const Claim& claim);
// Overwrites the name's first byte with a newline, so that it matches no host. A one-byte write is
// atomic, so the gate is not needed.
void strike_out(int file, off_t offset);

// Holds the gate for as long as it lives.
class LockDirectory {
 public:
  explicit LockDirectory(const std::filesystem::path& state_dir);

  // Also removes the claims of runs that have died.
  std::vector<Claim> live_claims() const;
  // The claim counts until the descriptor is closed.
  std::pair<std::filesystem::path, sys::Descriptor> add(const Claim& claim) const;
  // To a file that all can read who can read the state directory.
  void append(const char* name, std::string_view text) const;

 private:
  sys::Descriptor open_for_all(const char* name, int flags, mode_t mode) const;
  void share(int fd, mode_t mode) const;
  mode_t file_mode() const;
  void pass_gate();

  std::filesystem::path path_;
  struct stat state_ {};
  sys::Descriptor directory_, gate_;
};

}  // namespace clushible::locks
