#include "clushible/locks/locks.hpp"

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "clushible/base/clock.hpp"
#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "lock_directory.hpp"

namespace clushible::locks {
namespace {

std::vector<Conflict> conflicts_with(const Claim& wanted, const std::vector<Claim>& claims) {
  std::vector<Conflict> conflicts;
  for (const auto& [holder, hosts] : claims) {
    const auto& ours = wanted.holder.cluster;
    if (!ours.empty() && !holder.cluster.empty() && ours != holder.cluster) continue;
    if (auto both = hosts & wanted.hosts; !both.empty()) {
      conflicts.push_back({holder, std::move(both)});
    }
  }
  std::ranges::sort(conflicts, {}, [](const Conflict& conflict) {
    return std::pair(conflict.holder.since, conflict.holder.pid);
  });
  return conflicts;
}

std::string describe_all(const std::vector<Conflict>& conflicts) {
  std::string text;
  for (const auto& [holder, hosts] : conflicts) {
    text += fmt::format("{}{} {} {}", text.empty() ? "" : "\n", base::printable(fold(hosts)),
                        hosts.size() == 1 ? "is" : "are", describe(holder));
  }
  return text;
}

}  // namespace

std::string describe(const Holder& holder) {
  return base::printable(fmt::format("held by {} (pid {} on {}) since {}: {}", holder.user,
                                     holder.pid, holder.controller,
                                     base::wall_clock(holder.since, "%F %T %Z"), holder.command));
}

std::vector<Conflict> runs_on(const std::filesystem::path& state_dir, const std::string& cluster,
                              const nodeset::NodeSet& hosts) {
  return conflicts_with({{.cluster = cluster}, hosts}, LockDirectory(state_dir).live_claims());
}

Locks::Locks(const std::filesystem::path& state_dir, const Holder& holder,
             const nodeset::NodeSet& hosts, const Options& options, const Waiting& waiting) {
  const auto deadline = std::chrono::steady_clock::now() + options.timeout;
  Claim wanted{holder, hosts};
  const auto try_to_take = [&]() -> std::vector<Conflict> {
    const LockDirectory directory(state_dir);
    auto conflicts = conflicts_with(wanted, directory.live_claims());
    if (!conflicts.empty() && options.on_locked != OnLocked::skip) return conflicts;
    for (const auto& conflict : conflicts) wanted.hosts = wanted.hosts - conflict.hosts;
    wanted.holder.since = std::time(nullptr);
    std::tie(path_, file_) = directory.add(wanted);
    skipped_ = std::move(conflicts);
    offsets_ = offsets_of_names(wanted);
    taken_ = std::move(wanted.hosts);
    return {};
  };

  std::string announced;
  for (auto conflicts = try_to_take(); !conflicts.empty(); conflicts = try_to_take()) {
    const auto who = describe_all(conflicts);
    if (options.on_locked == OnLocked::fail) {
      throw base::Error("{}\nuse --on-locked wait to run afterwards, or skip to run the others",
                        who);
    }
    if (options.timeout.count() > 0 && std::chrono::steady_clock::now() >= deadline) {
      throw base::Error(
          "{}\ngave up after {}; raise --lock-timeout and any --run-timeout, or use --on-locked "
          "skip",
          who, base::format_duration(options.timeout));
    }
    if (waiting && who != announced) waiting("waiting: " + who);
    announced = who;
    std::this_thread::sleep_for(base::Millis(200));
  }
}

void Locks::release(const std::vector<std::string>& hosts) {
  for (const std::string& host : hosts) {
    if (const auto index = taken_.index_of(host)) strike_out(file_.get(), offsets_[*index]);
  }
  if (!hosts.empty()) ::fdatasync(file_.get());  // for other clients of an NFS server
}

Locks::~Locks() {
  ::unlink(path_.c_str());
}

}  // namespace clushible::locks
