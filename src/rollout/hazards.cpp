#include "clushible/rollout/hazards.hpp"

#include <fmt/core.h>

#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

#include "clushible/base/text.hpp"

namespace clushible::rollout {
namespace {

constexpr std::size_t max_ungrouped = 3;

using messages::Remedy;

bool applies(const messages::Hazard& hazard, const schedule::Decision& decision) {
  return hazard.remedy != Remedy::order || decision.split == schedule::Split::exact;
}

std::string_view consequence_of(const messages::Hazard& hazard,
                                const schedule::Decision& decision) {
  if (decision.split == schedule::Split::independent && hazard.remedy >= Remedy::meeting) {
    return "holds within each batch only";
  }
  return hazard.consequence;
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
    if (!applies(hazard, decision) || (is_grouped && &hazard != group.front())) continue;
    text += fmt::format("{}: {} {}", hazard.where.empty() ? "the project" : hazard.where,
                        hazard.what, consequence_of(hazard, decision));
    text += hazard.cause.empty() ? "\n" : fmt::format(" ({})\n", hazard.cause);
    if (is_grouped) {
      text += fmt::format("  also at {} and {} more\n", group[1]->where, group.size() - 2);
    }
  }
  const auto [name, meaning] = schedule::mode_of(decision);
  return base::printable(text) + fmt::format("mode: {} ({})\n", name, meaning);
}

std::string split_as_json(const messages::Survey& survey, const schedule::Decision& decision) {
  using Json = nlohmann::ordered_json;
  Json whole{{"mode", schedule::json_name_of(decision)},
             {"hazards", Json::array()},
             {"waits", Json::array()},
             {"localhost", Json::array()}};
  for (const messages::Hazard& hazard : survey.hazards) {
    if (!applies(hazard, decision)) continue;
    Json& hazards = whole[hazard.remedy == Remedy::order  ? "waits"
                          : hazard.remedy == Remedy::home ? "localhost"
                                                          : "hazards"];
    const std::string_view where = hazard.where;
    const auto colon = where.rfind(':');
    const std::string_view digits = where.substr(colon + 1);
    unsigned line = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), line);
    hazards.push_back({{"file", where.substr(0, colon)},
                       {"line", line},
                       {"kind", hazard.kind},
                       {"what", hazard.what},
                       {"cause", hazard.cause.empty() ? hazard.what : hazard.cause},
                       {"consequence", consequence_of(hazard, decision)}});
  }
  return whole.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace clushible::rollout
