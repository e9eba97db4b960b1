#include "clushible/rollout/home.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/config/load.hpp"
#include "clushible/journal/notes.hpp"
#include "clushible/nodeset/nodeset.hpp"

namespace clushible::rollout {

Home::Home(const config::Settings& settings, const events::RunStarted& start,
           const std::vector<std::string>& runners)
    : store_(settings.journal),
      subject_(fmt::format("home {} {}", start.cluster, start.directory)),
      former_(journal::read_note(store_, subject_)),
      name_(settings.schedule.localhost) {
  const auto names = runners.empty() ? std::vector<std::string>{"localhost"} : runners;
  is_chosen_ = std::ranges::count(names, name_) > 0;
  if (!is_chosen_ && !config::load_flags(settings.line).schedule.localhost.empty()) {
    throw base::Error("--localhost '{}' is none of the runners, which are {}", name_,
                      nodeset::fold(names));
  }
  if (name_.empty()) name_ = former_.empty() ? names.front() : former_;
}

std::string Home::refusal(const std::string& need, const std::string& reason) const {
  return fmt::format(
      "{} needs the home runner {}, and that cannot be used: {}\nto make another runner localhost, "
      "copy the playbook's local files there, such as passwords, and name it with --localhost",
      need, name_, reason);
}

std::vector<events::Notice> Home::remember(bool is_needed) const {
  if (name_ == former_ || !(is_needed || is_chosen_)) return {};
  journal::write_note(store_, subject_, name_);
  if (former_.empty()) return {};
  return {{false, fmt::format("the home runner is now {}; earlier runs have left their local files "
                              "on {}",
                              name_, former_)}};
}

}  // namespace clushible::rollout
