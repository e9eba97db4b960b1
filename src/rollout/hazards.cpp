#include "clushible/rollout/hazards.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

#include "clushible/base/text.hpp"

namespace clushible::rollout {
namespace {

constexpr std::size_t max_ungrouped = 3;

// By `messages::HazardKind`.
constexpr std::array consequences{
    "starts when all hosts have finished the one before",
    "is counted over all hosts",
    "is counted over all hosts",
    "is judged over all hosts",
    "runs once, when all batches have arrived",
    "is read when all batches have arrived",
    "is handed to all batches",
    "is looked at when all batches have arrived",
    "keeps the run on one runner",
    "cannot be shared between batches",
    "is skipped unless localhost is a target",
};

std::pair<std::string_view, std::string_view> mode_of(const schedule::Decision& decision) {
  if (decision.needs_one_view) return {"one-runner", "its batches share a local file"};
  const std::string_view name = schedule::name_of(decision.mode);
  switch (decision.mode) {
    case schedule::Mode::uncoordinated:
      return {name, "no host observes another"};
    case schedule::Mode::independent:
      return {name, "each batch is a run of its own"};
    case schedule::Mode::coordinated:
      return {name, "batches meet at these places"};
    case schedule::Mode::lockstep:
      return {name, "batches meet at every task"};
    default:
      return {name, "one batch"};
  }
}

std::string_view consequence_of(const messages::Hazard& hazard,
                                const schedule::Decision& decision) {
  const bool is_ignored =
      decision.mode == schedule::Mode::independent && hazard.kind != messages::HazardKind::skipped;
  return is_ignored ? "holds within each batch only"
                    : consequences.at(static_cast<std::size_t>(hazard.kind));
}

}  // namespace

std::string describe_split(const messages::Survey& survey, const schedule::Decision& decision,
                           bool in_full) {
  std::map<std::tuple<std::string, std::string>, std::vector<const messages::Hazard*>> groups;
  for (const messages::Hazard& it : survey.hazards) groups[{it.what, it.cause}].push_back(&it);
  std::string text;
  for (const messages::Hazard& hazard : survey.hazards) {
    const auto& group = groups[{hazard.what, hazard.cause}];
    const bool is_grouped = !in_full && group.size() > max_ungrouped;
    if (is_grouped && &hazard != group.front()) continue;
    text += fmt::format("{}: {} {}", hazard.where.empty() ? "the project" : hazard.where,
                        hazard.what, consequence_of(hazard, decision));
    text += hazard.cause.empty() ? "\n" : fmt::format(" ({})\n", hazard.cause);
    if (is_grouped) {
      text += fmt::format("  also at {} and {} more\n", group[1]->where, group.size() - 2);
    }
  }
  const auto [name, meaning] = mode_of(decision);
  return base::printable(text) + fmt::format("mode: {} ({})\n", name, meaning);
}

std::string split_as_json(const messages::Survey& survey, const schedule::Decision& decision) {
  using Json = nlohmann::ordered_json;
  Json hazards = Json::array();
  for (const messages::Hazard& hazard : survey.hazards) {
    const std::string_view where = hazard.where;
    const auto colon = where.rfind(':');
    const std::string_view digits = where.substr(colon + 1);
    unsigned line = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), line);
    hazards.push_back({{"file", where.substr(0, colon)},
                       {"line", line},
                       {"kind", messages::hazard_names.at(static_cast<std::size_t>(hazard.kind))},
                       {"what", hazard.what},
                       {"cause", hazard.cause.empty() ? hazard.what : hazard.cause},
                       {"consequence", consequence_of(hazard, decision)}});
  }
  const auto mode =
      decision.needs_one_view ? mode_of(decision).first : schedule::json_name_of(decision.mode);
  const Json whole{{"mode", mode}, {"hazards", hazards}};
  return whole.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace clushible::rollout
