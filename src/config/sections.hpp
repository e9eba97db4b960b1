// The sections of the option table, which table.cpp puts together.
#pragma once

#include <string>
#include <vector>

#include "clushible/config/table.hpp"
#include "clushible/nodeset/parse.hpp"

namespace clushible::config {

using Options = std::vector<Option>;

constexpr unsigned for_sets = for_surveys | for_nodeset;
constexpr unsigned for_guards = for_run | for_doctor;

inline Field node_sets(std::vector<std::string>& patterns) {
  return checked(list(patterns), nodeset::check_syntax);
}

// options_targets.cpp
Options target_options(Settings& s);

// options_ansible.cpp
Options playbook_options(Settings& s);
Options passed_options(Settings& s);
Options inquiry_options(Settings& s);

// options_rollout.cpp
Options split_options(Settings& s);
Options fault_options(Settings& s);
Options fleet_options(Settings& s);
Options wave_options(Settings& s);
Options unattended_options(Settings& s);

// options_site.cpp
Options output_options(Settings& s);
Options connection_options(Settings& s);
Options slurm_options(Settings& s);
Options general_options(Settings& s);

// options_commands.cpp
Options retry_options(Settings& s);
Options show_options(Settings& s);
Options hosts_options(Settings& s);
Options hold_options(Settings& s);
Options facts_options(Settings& s);
Options listing_options(Settings& s);
Options lint_options(Settings& s);
Options status_options(Settings& s);
Options nodeset_options(Settings& s);

}  // namespace clushible::config
