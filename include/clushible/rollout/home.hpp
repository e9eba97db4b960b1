// The home runner, which is localhost to a playbook: the one that --localhost names, or else the
// one that the project has had, or else the first.
#pragma once

#include <string>
#include <vector>

#include "clushible/config/settings.hpp"
#include "clushible/events/event.hpp"
#include "clushible/journal/store.hpp"

namespace clushible::rollout {

class Home {
 public:
  // No runners means this machine. Throws `base::Error` if --localhost names none of them.
  Home(const config::Settings& settings, const events::RunStarted& start,
       const std::vector<std::string>& runners);

  const std::string& name() const { return name_; }
  // For a run in which `need` cannot do without it, and it is away for that `reason`.
  std::string refusal(const std::string& need, const std::string& reason) const;
  // As a run starts. A project that has never needed a home runner is bound to none.
  std::vector<events::Notice> remember(bool is_needed) const;

 private:
  journal::Store store_;
  std::string subject_, former_, name_;
  bool is_chosen_ = false;
};

}  // namespace clushible::rollout
