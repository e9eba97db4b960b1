// The runners as `clushible doctor` needs them. They are reached as for a run, but all are waited
// for, and what goes wrong on one is recorded instead of thrown. No playbook runs.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "clushible/engine/fleet.hpp"
#include "clushible/model/examination.hpp"

namespace clushible::engine {

// How far one runner came.
struct Examined {
  std::string name;
  bool logged_in = false;
  std::optional<model::Probe> probe;
  model::Ansible ansible;
  std::string playbook_error;  // it was then examined without the playbook
  std::optional<model::Examination> examination;
  std::string obstacle;  // why there is no examination
};

struct Checkup {
  std::vector<Examined> runners;
  std::vector<std::string> warnings;  // Ansible's
};

// For each runner, the targets that it is to ping. It is not asked if no runner read the inventory.
using ChooseSamples = std::function<std::vector<std::vector<std::string>>(const model::Inventory&)>;

// The playbook may be empty. A signal throws `Interrupted`.
Checkup check_up(Setup setup, std::function<void(std::string_view)> inform,
                 const ChooseSamples& choose);

}  // namespace clushible::engine
