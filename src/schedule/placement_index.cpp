#include <algorithm>
#include <string_view>
#include <unordered_map>

#include "clushible/schedule/partition.hpp"

namespace clushible::schedule {

PlacementIndex::PlacementIndex(const Job& job, const std::vector<Runner>& runners) {
  std::unordered_map<std::string_view, std::uint32_t> rules;
  for (const Placement& rule : job.options.placement) {
    for (const std::string& target : rule.targets) {
      rules.emplace(target, allowed_.size());
    }
    auto& allowed = allowed_.emplace_back();
    auto& primary = primary_.emplace_back();
    for (RunnerId id = 0; id < runners.size(); ++id) {
      allowed.push_back(std::ranges::count(rule.allowed, runners[id].name) > 0);
      if (allowed.back() && std::ranges::count(rule.primary, runners[id].name) > 0) {
        primary.push_back(id);
      }
    }
  }
  for (const std::string& target : job.targets) {
    const auto found = rules.find(target);
    rule_of_.push_back(found == rules.end() ? allowed_.size() : found->second);
  }
  allowed_.emplace_back(runners.size(), true);
  primary_.emplace_back();
}

std::vector<RunnerId> PlacementIndex::choices(std::size_t rule,
                                              const std::vector<Runner>& runners) const {
  std::vector<RunnerId> found;
  std::ranges::copy_if(primary_[rule], std::back_inserter(found),
                       [&](RunnerId id) { return runners[id].capacity.has_value(); });
  if (found.empty()) {
    for (RunnerId id = 0; id < runners.size(); ++id) {
      if (allowed_[rule][id] && runners[id].capacity) {
        found.push_back(id);
      }
    }
  }
  return found;
}

bool PlacementIndex::prefers(HostId host, RunnerId runner,
                             const std::vector<Runner>& runners) const {
  const auto& primary = primary_[rule_of(host)];
  const auto is_usable = [&](RunnerId id) { return runners[id].capacity.has_value(); };
  return allows(host, runner) &&
         (std::ranges::count(primary, runner) > 0 || std::ranges::none_of(primary, is_usable));
}

}  // namespace clushible::schedule
