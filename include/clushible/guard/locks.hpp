// Per-host locks between the runs that share a state directory.
//
// A run's locks are one file that lists its hosts, and count while the kernel's lock on that file
// is held, so they die with their owner. A run takes all its hosts in one step and holds none while
// it waits, so runs cannot deadlock. It lets one go by striking its name out, in place.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <unordered_map>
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
  const nodeset::NodeSet& taken() const { return taken_; }

  // Lets other runs have these hosts. It never waits; a host that it fails on stays locked.
  void release(const std::vector<std::string>& hosts);

 private:
  std::filesystem::path path_;
  sys::Descriptor file_;
  std::vector<Conflict> skipped_;
  nodeset::NodeSet taken_;
  std::unordered_map<std::string, off_t> places_;  // in the file, of the names that still count
};

}  // namespace clushible::guard
