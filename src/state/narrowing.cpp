#include "clushible/state/narrowing.hpp"

#include <algorithm>
#include <utility>

namespace clushible::state {
namespace {

bool renumber(std::uint32_t& id, const std::vector<std::optional<std::uint32_t>>& ids) {
  if (id >= ids.size() || !ids[id]) return false;
  id = *ids[id];
  return true;
}

}  // namespace

Narrowing::Narrowing(const RunState& whole, const std::vector<HostId>& hosts)
    : targets_(whole.names(hosts)), hosts_(whole.hosts().size()) {
  for (HostId id = 0; id < hosts.size(); ++id) hosts_[hosts[id]] = id;
  AttemptId next = 0;
  for (const auto& attempt : whole.attempts()) {
    const bool wanted =
        std::ranges::any_of(attempt.hosts, [&](HostId id) { return hosts_[id].has_value(); });
    attempts_.push_back(wanted ? std::optional(next++) : std::nullopt);
  }
}

std::optional<events::Event> Narrowing::operator()(events::Event event) const {
  if (std::holds_alternative<events::HostsAdded>(event.what)) return {};  // they are in `targets_`
  const auto narrow = [&](auto& what) {
    bool wanted = true;
    if constexpr (requires { what.targets; }) what.targets = targets_;
    if constexpr (requires { what.host; }) wanted = renumber(what.host, hosts_);
    if constexpr (requires { what.attempt; }) wanted = renumber(what.attempt, attempts_);
    if constexpr (requires { what.hosts; }) {
      for (auto id : std::exchange(what.hosts, {})) {
        if (renumber(id, hosts_)) what.hosts.push_back(id);
      }
    }
    return wanted;
  };
  return std::visit(narrow, event.what) ? std::optional(std::move(event)) : std::nullopt;
}

}  // namespace clushible::state
