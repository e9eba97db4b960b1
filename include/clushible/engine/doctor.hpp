// The runners' part of `clushible doctor`. They are reached as for a run, but all are waited for,
// and an error on one is recorded instead of thrown. No playbook runs.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "clushible/engine/engine.hpp"
#include "clushible/messages/doctor.hpp"

namespace clushible::engine {

// The results for one runner, as far as its checks got.
struct CheckedRunner {
  std::string name;
  bool logged_in = false;
  std::optional<messages::Probe> probe;
  messages::Ansible ansible;
  std::string playbook_error;  // if set, the checks ran without the playbook
  std::optional<messages::DoctorChecks> checks;
  std::string obstacle;  // why `checks` is empty
};

struct DoctorResults {
  std::vector<CheckedRunner> runners;
  std::vector<std::string> warnings;  // Ansible's
};

// For each runner, the targets that it is to ping. It is not asked if no runner read the inventory.
using ChooseSamples =
    std::function<std::vector<std::vector<std::string>>(const messages::Inventory&)>;

// The playbook may be empty. A signal throws `Interrupted`.
DoctorResults run_doctor_checks(Setup setup, std::function<void(std::string_view)> inform,
                                const ChooseSamples& choose);

}  // namespace clushible::engine
