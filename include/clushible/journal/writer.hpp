// Appends a run's events to its journal.
//
// The file is new, private and has one writer, which is all that NFS keeps in order. It is locked
// while the writer lives, so readers can tell a run in progress from one that died. A failure to
// write never stops a run: the writer keeps the reason and writes no more.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "clushible/journal/repeats.hpp"
#include "clushible/sys/descriptor.hpp"

namespace clushible::journal {

class Writer {
 public:
  // The group `readers` may read it too.
  explicit Writer(std::filesystem::path path, std::optional<gid_t> readers = {});

  void append(const events::Event& event);
  // Writes out the buffer, so that it survives a crash of this process.
  void flush();
  // Waits until all is on disk, where it outlives this machine and other NFS clients see it.
  void sync();

  const std::filesystem::path& path() const { return path_; }
  // Why the journal is incomplete; empty while it is not.
  const std::string& failure() const { return failure_; }

 private:
  std::filesystem::path path_;
  sys::Descriptor file_;
  std::string pending_, failure_;
  std::uint64_t written_ = 0;
  RepeatFinder repeats_;
};

}  // namespace clushible::journal
