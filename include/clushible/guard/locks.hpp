// Per-host locks between the runs that share a state directory.
//
// A run's locks are one file that lists its hosts, and count while the kernel's lock on that file
// is held, so they die with their owner. A run takes all its hosts in one step and holds none while
// it waits, so runs cannot deadlock.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "clushible/guard/options.hpp"
#include "clushible/nodeset/nodeset.hpp"
#include "clushible/sys/descriptor.hpp"

namespace clushible::guard {

struct Holder {
  std::string user, controller;
  std::string command;  // as it may be shown to other users
  // Equal names in two named clusters are different hosts. A run without a name could mean either.
  std::string cluster;
  std::int64_t pid = 0;
  std::int64_t since = 0;  // Unix seconds; set when the locks are taken
};

struct Conflict {
  Holder holder;
  nodeset::NodeSet hosts;  // those of the wanted ones that it holds
};

// "held by ann (pid 7 on admin1) since 2026-01-02 03:04:05 UTC: clushible -w ..."
std::string describe(const Holder& holder);

class Locks {
 public:
  using Waiting = std::function<void(const std::string& message)>;

  // Under `skip` this takes the free hosts. Otherwise it takes all or throws, under `wait` only
  // after `lock_timeout`. `waiting` hears of each change in who is waited for.
  Locks(const std::filesystem::path& state_dir, const Holder& holder, const nodeset::NodeSet& hosts,
        const Options& options, const Waiting& waiting = {});
  Locks(const Locks&) = delete;
  Locks& operator=(const Locks&) = delete;
  ~Locks();

  const std::vector<Conflict>& skipped() const { return skipped_; }

 private:
  std::filesystem::path path_;
  sys::Descriptor file_;
  std::vector<Conflict> skipped_;
};

}  // namespace clushible::guard
