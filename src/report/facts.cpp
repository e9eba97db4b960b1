#include "clushible/report/facts.hpp"

#include <fmt/core.h>

#include "clushible/base/text.hpp"
#include "clushible/report/entries.hpp"
#include "clushible/report/whole_results.hpp"
#include "json_values.hpp"

namespace clushible::report {
namespace {

struct Answer {
  std::vector<events::HostId> hosts;
  std::string json;  // empty if they have no such fact
};

std::vector<Answer> answers_to(const std::string& fact, const state::RunState& state) {
  std::vector<Answer> answers;
  for (auto& group : state.findings().groups()) {
    const auto items = group.finding->folded.text().items;
    if (!events::fatal(group.finding->outcome) && items.size() == 1 && items[0].label == fact) {
      answers.push_back({std::move(group.hosts), items[0].message});
    }
  }
  return answers;
}

// Those with a value that there was no room for.
std::vector<events::HostId> hosts_left_out(const state::RunState& state) {
  for (auto& group : state.findings().groups()) {
    if (group.finding->omitted && group.finding->outcome == events::Outcome::ok) return group.hosts;
  }
  return {};
}

std::string value_text(const std::string& json, const std::string& remark) {
  if (json.empty()) return " (no such fact)" + remark + '\n';
  const auto text = base::printable(outline(json));
  const Json value = parsed_or_text(json);
  if ((value.is_primitive() || value.empty()) && text.find('\n') == std::string::npos) {
    return ' ' + text + remark + '\n';
  }
  auto lines = remark + '\n';
  for (const auto line : base::split(text, '\n')) lines += fmt::format("    {}\n", line);
  return lines;
}

}  // namespace

std::string facts_text(const state::RunState& state, const Layout& layout) {
  using base::Tone;
  std::string out;
  const auto label = [&](const std::string& names) {
    return layout.paint(Tone::strong, base::one_line(names));
  };
  for (const std::string& fact : state.run().facts) {
    const auto answers = answers_to(fact, state);
    if (!answers.empty()) out += (out.empty() ? "" : "\n") + label(fact) + '\n';
    for (const auto& [hosts, json] : answers) {
      const auto most = answers.front().hosts.size();
      const auto remark = hosts.size() < most ? unlike_text(most, layout.paint) : "";
      const auto value = value_text(json, remark);
      if (layout.collate) {
        out += label(state.folded(hosts)) + ':' + value;
        continue;
      }
      for (const auto host : hosts) out += label(state.name(host)) + ':' + value;
    }
  }
  if (const auto rest = hosts_left_out(state); !rest.empty()) {
    out += fmt::format("\n{}: some values were left out; ask for fewer hosts or smaller facts\n",
                       label(state.folded(rest)));
  }
  return out;
}

std::string facts_json(const state::RunState& state) {
  auto facts = Json::object();
  for (const std::string& fact : state.run().facts) {
    auto& list = facts[fact] = Json::array();
    for (const auto& [hosts, json] : answers_to(fact, state)) {
      list.push_back({{"hosts", state.folded(hosts)},
                      {"count", hosts.size()},
                      {"defined", !json.empty()},
                      {"value", json.empty() ? Json() : parsed_or_text(json)}});
    }
  }
  auto unanswered = Json::object();
  for (const auto host : state.unfinished()) {
    unanswered.get_ref<Json::object_t&>().emplace_back(
        state.name(host), Json{{"state", name(state.hosts()[host].state)},
                               {"message", base::abridged(cause(state, host), 500)}});
  }
  const Json document{{"facts", facts},
                      {"unanswered", unanswered},
                      {"left_out", state.folded(hosts_left_out(state))}};
  return dumped(document, 1) + '\n';
}

}  // namespace clushible::report
