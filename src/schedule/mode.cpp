#include "clushible/schedule/mode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace clushible::schedule {
namespace {

using messages::HazardKind;

std::string where_and_what(const messages::Hazard& hazard) {
  return hazard.where.empty() ? hazard.what : fmt::format("{} at {}", hazard.what, hazard.where);
}

const messages::Hazard* first_of(const messages::Survey& survey, HazardKind kind) {
  const auto found = std::ranges::find(survey.hazards, kind, &messages::Hazard::kind);
  return found == survey.hazards.end() ? nullptr : &*found;
}

bool is_basic(const messages::Survey& survey) {
  return survey.ansible.mode == messages::RunnerMode::basic;
}

std::string why_basic(const messages::Ansible& ansible) {
  return fmt::format("ansible-core {} has only the basic mode, since {}", ansible.version,
                     ansible.reason);
}

// Why the batches cannot be coordinated; empty if they can, or need not be.
std::string obstacle(const messages::Survey& survey) {
  if (const auto* hazard = first_of(survey, HazardKind::whole)) {
    return fmt::format("{} cannot be shared between batches", where_and_what(*hazard));
  }
  return is_basic(survey) ? why_basic(survey.ansible) : "";
}

void choose_mode(const messages::Survey& survey, const Options& options, std::size_t targets,
                 Decision& decision) {
  const Split split = options.split.value_or(Split::exact);
  if (is_basic(survey) && (split == Split::none || split == Split::independent)) {
    decision.notices.push_back({false, why_basic(survey.ansible)});
  }
  if (split == Split::none) {
    decision.mode = Mode::whole;
  } else if (split == Split::independent) {
    decision.mode = Mode::independent;
    for (const auto& hazard : survey.hazards) {
      if (hazard.kind != HazardKind::skipped) {
        decision.notices.push_back(
            {true, fmt::format("{} holds within each batch only, under --split independent",
                               where_and_what(hazard))});
      }
    }
  } else if (const std::string why = obstacle(survey); !why.empty()) {
    decision.mode = Mode::whole;
    if (!options.split && targets > largest_whole_run) {
      decision.refusal = fmt::format(
          "{}, and {} targets in one batch would take hours; use --split none to run them so, or "
          "--split independent to let each batch go its own way",
          why, targets);
    }
    decision.notices.push_back(
        {false,
         fmt::format("running as one batch: {}; --split independent splits it anyway", why)});
  } else if (split == Split::lockstep) {
    decision.mode = Mode::lockstep;
  } else if (std::ranges::any_of(survey.hazards, [](const auto& hazard) {
               return hazard.kind != HazardKind::skipped;
             })) {
    decision.mode = Mode::coordinated;
  } else {
    decision.mode = Mode::uncoordinated;
  }
}

}  // namespace

std::string_view name_of(Mode mode) {
  constexpr std::array names{"uncoordinated", "independent", "coordinated", "lockstep", "whole"};
  return names.at(static_cast<std::size_t>(mode));
}

std::string_view json_name_of(Mode mode) {
  return name_of(mode == Mode::uncoordinated ? Mode::independent : mode);
}

Decision decide(const messages::Survey& survey, const Options& options, std::size_t targets) {
  Decision decision;
  choose_mode(survey, options, targets, decision);
  for (const auto& hazard : survey.hazards) {
    if (hazard.kind == HazardKind::skipped) {
      decision.notices.push_back(
          {false, fmt::format("the play on localhost at {} is skipped, as under any limit; add "
                              "localhost to the targets to run it once, or use --no-limit",
                              hazard.where)});
    }
  }
  decision.needs_one_view = meets(decision.mode) && first_of(survey, HazardKind::files) != nullptr;
  return decision;
}

}  // namespace clushible::schedule
