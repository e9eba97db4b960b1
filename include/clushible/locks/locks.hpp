// Per-host locks between the runs that share a state directory.
//
// A run's locks are one file that lists its hosts. They count while flock(2) is held on that file,
// so they end with the process. A run takes all its hosts in one step and holds none while it
// waits, so runs cannot deadlock. It releases one host by overwriting the name in place.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "clushible/locks/options.hpp"
#include "clushible/nodeset/nodeset.hpp"
#include "clushible/sys/descriptor.hpp"

namespace clushible::locks {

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

// The runs that have any of these hosts locked now.
std::vector<Conflict> runs_on(const std::filesystem::path& state_dir, const std::string& cluster,
                              const nodeset::NodeSet& hosts);

class Locks {
 public:
  using Waiting = std::function<void(const std::string& message)>;

  // With `OnLocked::skip` this takes the free hosts. Otherwise it takes all or throws, with `wait`
  // only after the timeout. `waiting` is called whenever the set of runs that are waited for
  // changes.
  Locks(const std::filesystem::path& state_dir, const Holder& holder, const nodeset::NodeSet& hosts,
        const Options& options, const Waiting& waiting = {});
  Locks(const Locks&) = delete;
  Locks& operator=(const Locks&) = delete;
  ~Locks();

  const std::vector<Conflict>& skipped() const { return skipped_; }
  const nodeset::NodeSet& taken() const { return taken_; }
  // If this process is killed, the locks last while another has this open.
  int descriptor() const { return file_.get(); }

  // Lets other runs have these hosts. It never waits; a host that it fails on stays locked.
  void release(const std::vector<std::string>& hosts);

 private:
  std::filesystem::path path_;
  sys::Descriptor file_;
  std::vector<Conflict> skipped_;
  nodeset::NodeSet taken_;
  std::vector<off_t> offsets_;  // in the file, of each member of `taken_`
};

}  // namespace clushible::locks
