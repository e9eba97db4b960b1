// `clushible hold` and `release`: keep all runs off some hosts, and let them on again.
#include <fmt/core.h>

#include "clushible/base/clock.hpp"
#include "clushible/base/error.hpp"
#include "clushible/base/style.hpp"
#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/journal/identity.hpp"
#include "clushible/journal/store.hpp"
#include "clushible/locks/locks.hpp"
#include "clushible/nodeset/parse.hpp"
#include "clushible/rollout/post_run.hpp"
#include "clushible/selection/fleet.hpp"
#include "clushible/selection/select.hpp"
#include "clushible/sys/console.hpp"
#include "clushible/sys/environment.hpp"

namespace clushible::cli {
namespace {

constexpr std::size_t longest_hold_reason = 500;

nodeset::NodeSet hosts_to_hold(const config::Settings& settings) {
  const config::CommandLine& line = settings.line;
  if (line.operands.empty()) throw base::Error("name the hosts: clushible {} NODES", line.command);
  if (journal::misses_system_directory(settings.journal) && settings.journal.state_dir.empty() &&
      sys::variable("CLUSHIBLE_STATE_DIR").empty()) {
    throw base::Error("you cannot write in '{}', where cron looks for holds; use sudo",
                      journal::system_state_directory);
  }
  auto resolver = selection::make_resolver(settings, false);
  auto hosts = nodeset::parse_union(line.operands, resolver);
  if (hosts.empty()) throw base::Error("'{}' names no host", line.operands[0]);
  return hosts;
}

// A hold under a wrong name would protect nothing.
void check_names(const config::Settings& settings, const nodeset::NodeSet& hosts) {
  const auto recorded = selection::recorded_hosts(settings);
  const auto unseen = hosts - recorded;
  if (unseen.empty()) return;
  messages::Inventory inventory = selection::read_local_inventory(settings.runner);
  if (inventory.hosts.empty()) inventory.hosts = recorded.names();
  if (inventory.hosts.empty()) {
    return sys::warn("there is no inventory here and no earlier run, so the names are not checked");
  }
  selection::check_known(unseen, inventory);
}

}  // namespace

int hold_hosts(const config::Settings& settings) {
  const std::string reason(base::trim(settings.hold.reason));
  if (reason.empty()) throw base::Error("say why, with --reason TEXT");
  if (reason.size() > longest_hold_reason) {
    throw base::Error("--reason may have {} bytes", longest_hold_reason);
  }
  const nodeset::NodeSet hosts = hosts_to_hold(settings);
  check_names(settings, hosts);
  const std::int64_t now = base::unix_ms_now();
  const events::Hold hold{hosts.members(), journal::this_person(settings.cluster).user,
                          base::one_line(reason), now,
                          settings.hold.span.count() > 0 ? now + settings.hold.span.count() : 0};
  selection::holds_of(settings).add(hold);
  rollout::audit_hold(settings, nodeset::fold(hosts));
  if (!settings.report.quiet) sys::say(fmt::format("{}: {}", nodeset::fold(hosts), describe(hold)));
  for (const auto& [holder, busy] :
       locks::runs_on(journal::state_directory(settings.journal), settings.cluster, hosts)) {
    sys::warn(fmt::format("a run may still be working on {}, which is {}", nodeset::fold(busy),
                          describe(holder)));
  }
  return 0;
}

int release_hosts(const config::Settings& settings) {
  const nodeset::NodeSet hosts = hosts_to_hold(settings);
  const nodeset::NodeSet held = hosts & selection::held_hosts(selection::holds_now(settings));
  if (held.empty()) {
    throw base::Error("{} has no hold; 'clushible hosts' shows who has one", nodeset::fold(hosts));
  }
  check_names(settings, hosts - held);
  selection::holds_of(settings).release(held.members(), base::unix_ms_now());
  rollout::audit_hold(settings, nodeset::fold(held));
  if (!settings.report.quiet) sys::say("released " + nodeset::fold(held));
  return 0;
}

}  // namespace clushible::cli
