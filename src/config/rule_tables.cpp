// The arrays of tables: [[placement]], [[runner]] and [[window]].
#include "sections.hpp"

namespace clushible::config {
namespace {

template <typename Rule, typename Keys>
Rules rules(std::string_view name, std::vector<Rule>& rows, std::string_view help, Keys keys) {
  return {name, help, [&rows] { return rows.size(); }, [&rows](std::size_t n) { rows.resize(n); },
          [&rows, keys](std::size_t row) { return keys(rows[row]); }};
}

}  // namespace

// clang-format off
std::vector<Rules> rule_tables(Settings& settings) {
  const auto node_set = [](std::string& value) { return checked(text(value), nodeset::check_syntax); };
  return {
    rules("placement", settings.placement.rules,
          "Which runners may serve which targets. Targets without a rule may go anywhere.",
          [=](placement::PlacementRule& rule) { return Options{
      {"targets", "NODES", node_set(rule.targets), "The targets of this rule.", required},
      {"primary", "NODES", node_set(rule.primary), "The preferred runners, among the allowed."},
      {"allowed", "NODES", node_set(rule.allowed), "The only runners for them, also on failover."},
    }; }),
    rules("runner", settings.placement.runner_limits, "The limit of some runners.",
          [=](placement::RunnerRule& rule) { return Options{
      {"names", "NODES", node_set(rule.names), "The runners of this rule.", required},
      {"forks", "N", number(rule.forks, 1), "Hosts in flight on each of them.", required},
    }; }),
    rules("window", settings.windows.rules,
          "A maintenance window. If there are any, no applying batch starts outside them.",
          [](windows::WindowRule& rule) { return Options{
      {"days", "DAYS", text(rule.days), "Such as mon-fri,sun. The default is every day."},
      {"hours", "HOURS", text(rule.hours), "Such as 22:00-06:00. The default is all day."},
      {"time_zone", "ZONE", text(rule.time_zone),
       "Such as America/Denver. The default is this machine's."},
    }; }),
  };
}
// clang-format on

}  // namespace clushible::config
