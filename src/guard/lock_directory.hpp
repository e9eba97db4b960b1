// The files behind `Locks`: a claim for each run, and a gate that lets one run at a time read the
// claims and add its own. They are open to exactly those who may write to the state directory.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <utility>
#include <vector>

#include "clushible/guard/locks.hpp"

namespace clushible::guard {

struct Claim {
  Holder holder;
  nodeset::NodeSet hosts;
};

// Where each host's name starts in the claim's file.
std::unordered_map<std::string, off_t> places_of_names(const Claim& claim);
// Makes that name one that no host has. It changes one byte, so it needs no gate.
void strike_out(int file, off_t place);

// Holds the gate for as long as it lives.
class LockDirectory {
 public:
  explicit LockDirectory(const std::filesystem::path& state_dir);

  // Also removes the claims of runs that have died.
  std::vector<Claim> live_claims() const;
  // The claim counts until the descriptor is closed.
  std::pair<std::filesystem::path, sys::Descriptor> add(const Claim& claim) const;

 private:
  void share(int fd, mode_t mode) const;
  mode_t file_mode() const;
  void pass_gate();

  std::filesystem::path path_;
  struct stat state_ {};
  sys::Descriptor directory_, gate_;
};

}  // namespace clushible::guard
