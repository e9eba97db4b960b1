#include "clushible/schedule/mode.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace clushible::schedule {
namespace {

using messages::Remedy;

std::string where_and_what(const messages::Hazard& hazard) {
  return hazard.where.empty() ? hazard.what : fmt::format("{} at {}", hazard.what, hazard.where);
}

const messages::Hazard* first_of(const messages::Survey& survey, Remedy remedy) {
  const auto found = std::ranges::find(survey.hazards, remedy, &messages::Hazard::remedy);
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
  if (const auto* hazard = first_of(survey, Remedy::whole)) {
    return fmt::format("{} cannot be shared between batches", where_and_what(*hazard));
  }
  return is_basic(survey) ? why_basic(survey.ansible) : "";
}

void choose_split(const messages::Survey& survey, const Options& options, std::size_t targets,
                  Decision& decision) {
  decision.split = options.split.value_or(Split::exact);
  if (!is_shared(decision.split)) {
    if (is_basic(survey)) decision.notices.push_back({false, why_basic(survey.ansible)});
  } else if (const std::string why = obstacle(survey); !why.empty()) {
    decision.split = Split::none;
    if (!options.split && targets > largest_whole_run) {
      decision.refusal = fmt::format(
          "{}, and {} targets in one batch would take hours; use --split none to run them so, or "
          "--split independent to let each batch go its own way",
          why, targets);
    }
    decision.notices.push_back(
        {false,
         fmt::format("running as one batch: {}; --split independent splits it anyway", why)});
  } else {
    decision.meets =
        decision.split == Split::lockstep || first_of(survey, Remedy::meeting) != nullptr;
    if (decision.split == Split::exact && first_of(survey, Remedy::order) == nullptr) {
      decision.split = Split::free;
    }
  }
}

}  // namespace

Mode mode_of(const Decision& decision) {
  if (decision.split == Split::none) return {"whole", "one batch"};
  if (decision.split == Split::independent) {
    return {"independent", "each batch is a run of its own"};
  }
  if (decision.split == Split::lockstep) return {"lockstep", "batches meet at every task"};
  if (decision.meets) return {"coordinated", "batches meet at these places"};
  return {"uncoordinated", decision.split == Split::exact ? "hosts wait only at these places"
                                                          : "no host observes another"};
}

std::string_view json_name_of(const Decision& decision) {
  return decision.flows() ? "independent" : mode_of(decision).name;
}

Decision decide(const messages::Survey& survey, const Options& options, std::size_t targets) {
  Decision decision;
  choose_split(survey, options, targets, decision);
  for (const auto& hazard : survey.hazards) {
    if (hazard.remedy == Remedy::notice) {
      decision.notices.push_back(
          {false, fmt::format("the play on localhost at {} is skipped, as under any limit; add "
                              "localhost to the targets to run it once, or use --no-limit",
                              hazard.where)});
    } else if (hazard.remedy >= Remedy::meeting && decision.split == Split::independent) {
      decision.notices.push_back(
          {true, fmt::format("{} holds within each batch only, under --split independent",
                             where_and_what(hazard))});
    }
  }
  if (const auto* hazard = first_of(survey, Remedy::home)) {
    decision.needs_home = where_and_what(*hazard);
  }
  return decision;
}

}  // namespace clushible::schedule
