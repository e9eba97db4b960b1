// What Ansible is asked to do on a runner.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "clushible/base/duration.hpp"
#include "clushible/messages/inquiry.hpp"
#include "clushible/messages/shipment.hpp"

namespace clushible::runner {

// Relative paths start at `project_dir`, on the runner.
struct Options {
  std::string project_dir;  // absolute by the time that a runner sees it
  std::string playbook_cmd = "ansible-playbook";
  std::vector<std::string> inventory;
  std::string playbook;
  std::vector<std::string> later_playbooks;
  std::string vault_password_file;
  std::string tags, skip_tags;
  bool check = false;
  std::vector<std::string> arguments;    // the rest of Ansible's flags, passed on whole
  std::string limit;                     // an Ansible pattern that narrows the targets
  bool no_limit = false;                 // the targets are all hosts that the plays select
  std::vector<std::string> environment;  // NAME or NAME=VALUE
  bool forward_env = true;
  // Variables that the runners get besides, and that are no part of what a run records.
  std::map<std::string, std::string> ambient;
  bool ask_vault_pass = false, ask_become_pass = false, ask_pass = false;
  bool accelerate = true;
  bool mitogen = false;
  bool has_peers = false;                      // the run has several runners
  double began = 0;                            // the run, in Unix time
  base::Millis task_timeout{0};                // zero: none
  std::optional<messages::Shipment> shipment;  // a copy of it then stands in for `project_dir`
  messages::Inquiry inquiry;
  // As earlier runs have first read them. One without a digest is only to be looked at.
  std::map<std::string, std::string> known_files;
};

}  // namespace clushible::runner
