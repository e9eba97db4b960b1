#include "clushible/selection/select.hpp"

#include <unistd.h>

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/groups/formats.hpp"
#include "clushible/sys/console.hpp"
#include "clushible/sys/file.hpp"

namespace clushible::selection {
namespace {

using nodeset::NodeSet;

// "n4 is", "n[4-9] (6 hosts) are".
std::string hosts_are(const NodeSet& hosts) {
  constexpr std::size_t longest = 400;
  auto folded = nodeset::fold(hosts);
  if (hosts.size() == 1) return folded + " is";
  if (folded.size() > longest) folded = folded.substr(0, longest) + "...";
  return fmt::format("{} ({} hosts) are", folded, hosts.size());
}

bool needs_no_groups(const std::vector<std::string>& patterns) {
  return std::ranges::all_of(patterns, [](const std::string& pattern) {
    return pattern.find_first_of("@*?") == std::string::npos;
  });
}

// A name without its domain, zero padding and case, to suggest a near match.
std::string loose_name(std::string_view name) {
  std::string loose;
  for (const char c : base::lower_case(name)) {
    if (c == '.' && !base::is_digit(name[0])) break;
    if (c == '0' && (loose.empty() || !base::is_digit(loose.back()))) continue;
    loose += c;
  }
  return loose;
}

}  // namespace

void check_known(const NodeSet& targets, const messages::Inventory& inventory) {
  const NodeSet known(inventory.hosts);
  const auto unknown = targets - known - NodeSet({"localhost"});
  if (unknown.empty()) return;
  const auto& first = unknown.members()[0];
  std::string fix = "check the spelling, or leave out what does not belong with -x";
  const auto twin = std::ranges::find(inventory.hosts, loose_name(first), loose_name);
  if (inventory.groups.contains(first)) {
    fix = fmt::format("for the group, write @{}", first);
  } else if (twin != inventory.hosts.end()) {
    fix = fmt::format("it has {}, and names must match in full", *twin);
  } else if (known.empty()) {
    fix = "it has no hosts at all, so check -i and ansible.cfg";
  }
  throw base::Error("{} not in the inventory; {}", hosts_are(unknown), fix);
}

std::vector<std::string> select_runners(const config::Settings& settings) {
  const auto& patterns = settings.selection.runners;
  if (patterns.empty()) return {};
  auto resolver = make_resolver(settings, false);
  const auto runners = nodeset::parse_union(patterns, resolver);
  if (runners.empty()) throw base::Error("--runners '{}' names no host", patterns[0]);
  return runners.names();
}

Patterns read_patterns(const config::Selection& selection) {
  bool input_read = false;
  const auto append_list = [&](const std::string& file, std::vector<std::string>& patterns) {
    if (file == "-" && std::exchange(input_read, true)) {
      throw base::Error("'-' stands twice, but standard input can be read only once");
    }
    const std::string name = file == "-" ? "standard input" : file;
    const auto bytes = file == "-" ? sys::read_all(STDIN_FILENO, name) : sys::read_file(file);
    auto listed = groups::read_host_list(bytes, name);
    if (patterns.empty()) patterns.swap(listed);
    std::ranges::move(listed, std::back_inserter(patterns));
  };
  const auto gather = [&](const std::vector<std::string>& words) {
    std::vector<std::string> patterns;
    for (const auto& word : words) {
      if (word == "-") {
        append_list(word, patterns);
      } else {
        patterns.push_back(word);
      }
    }
    return patterns;
  };
  Patterns patterns{gather(selection.targets), gather(selection.exclude)};
  for (const auto& file : selection.hostfiles) append_list(file, patterns.wanted);
  if (selection.all) patterns.wanted.emplace_back("@*");
  return patterns;
}

Selector::Selector(const config::Settings& settings)
    : selection_(settings.selection),
      limit_(settings.runner.limit),
      no_limit_(settings.runner.no_limit),
      patterns_(read_patterns(settings.selection)),
      resolver_(make_resolver(settings, false)) {
  if (no_limit_) {
    if (selection_.all || !patterns_.excluded.empty() || limit_ != settings.runner.inquiry.limit) {
      throw base::Error("--no-limit cannot leave hosts out; use -a with -x or --limit instead");
    }
    return;
  }
  if (patterns_.wanted.empty() && selection_.hosts.empty()) {
    throw base::Error("no targets: {}",
                      selection_.targets.empty() && selection_.hostfiles.empty()
                          ? "name them with -w NODES, -a or --hostfile; see 'clushible --help'"
                          : "the host list is empty");
  }
  if (!needs_no_groups(patterns_.wanted) || !needs_no_groups(patterns_.excluded)) return;
  const auto early = wanted();
  if (limit_.empty() && needs_no_groups(selection_.valid_targets) &&
      needs_no_groups(selection_.protected_hosts)) {
    check_guards(early);
  }
}

NodeSet Selector::wanted() {
  const auto named = nodeset::parse_union(patterns_.wanted, resolver_) | NodeSet(selection_.hosts);
  if (named.empty()) throw base::Error("no targets: '{}' names no host", patterns_.wanted[0]);
  auto left = named - resolver_.parse_exclusions(patterns_.excluded);
  if (left.empty()) {
    throw base::Error("no targets: -x leaves none of {}", base::counted(named.size(), "host"));
  }
  return left;
}

void Selector::check_guards(const NodeSet& targets) {
  for (const auto& valid : selection_.valid_targets) {
    if (selection_.disable_validation) break;
    // A play on localhost can do no more than a local task, which no guard stops.
    const auto nodes = no_limit_ ? targets - NodeSet({"localhost"}) : targets;
    if (const auto outside = nodes - resolve(valid); !outside.empty()) {
      throw base::Error("{} outside valid_targets, '{}'; use -x, or --disable-target-validation",
                        hosts_are(outside), valid);
    }
  }
  if (selection_.allow_protected) return;
  if (const auto held = targets & resolver_.parse_exclusions(selection_.protected_hosts);
      !held.empty()) {
    throw base::Error("{} protected; use -x, or --allow-protected", hosts_are(held));
  }
}

std::vector<std::string> Selector::targets(const InventoryGetter& get_inventory) {
  resolver_.add("inventory", inventory_source(get_inventory));
  resolver_.fall_back_on("inventory", true);
  if (no_limit_) {
    const auto& selected = get_inventory().limit;
    if (!selected) {
      throw base::Error("--no-limit needs an Ansible with more than the basic mode; use -a or -w");
    }
    const auto all = NodeSet(*selected) | nodeset::parse_union(patterns_.wanted, resolver_);
    if (all.empty()) throw base::Error("no targets: --limit '{}' selects no host", limit_);
    check_guards(all);
    return all.names();
  }
  auto targets = wanted();
  const auto& inventory = get_inventory();
  const NodeSet known(inventory.hosts);
  if (selection_.drops_unknown) {
    targets = targets & (known | NodeSet({"localhost"}));
    if (targets.empty()) throw NoKnownTarget();
  }
  check_known(targets, inventory);

  for (const auto& pattern : selection_.exclude) {
    // `-x gpu` for `-x @gpu` would leave the whole group in.
    if (inventory.groups.contains(pattern) && !known.contains(pattern)) {
      throw base::Error("-x {0} names no host; for the group, write @{0}", pattern);
    }
  }
  if (needs_no_groups(patterns_.excluded) && !patterns_.excluded.empty()) {
    const auto idle = resolver_.parse_exclusions(patterns_.excluded) - known -
                      nodeset::parse_union(patterns_.wanted, resolver_);
    if (!idle.empty()) sys::warn(fmt::format("-x: {} not in the inventory", hosts_are(idle)));
  }

  if (!limit_.empty()) {
    targets = targets & NodeSet(inventory.limit.value_or(std::vector<std::string>{}));
    if (targets.empty()) throw base::Error("no targets: --limit '{}' selects none of them", limit_);
  }
  check_guards(targets);
  return targets.names();
}

std::vector<std::string> Selector::whole(const std::vector<std::string>& targets,
                                         const messages::Inventory& inventory) {
  if (selection_.within.empty() && selection_.bystanders.empty()) return targets;
  const NodeSet known(inventory.hosts);
  if (!selection_.bystanders.empty()) {
    return (NodeSet(targets) | (NodeSet(selection_.bystanders) & (known | NodeSet({"localhost"}))))
        .names();
  }
  NodeSet within = nodeset::parse_union(selection_.within, resolver_);
  if (selection_.drops_unknown) within = within & known;
  check_known(within, inventory);
  if (const auto outside = NodeSet(targets) - within; !outside.empty()) {
    throw base::Error("{} not in --within, of which the targets must be a part",
                      hosts_are(outside));
  }
  return within.names();
}

NodeSet Selector::resolve(const std::string& pattern) {
  return nodeset::parse(pattern, resolver_);
}

}  // namespace clushible::selection
