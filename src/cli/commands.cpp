#include "clushible/cli/commands.hpp"

namespace clushible::cli {

std::vector<Command> commands() {
  // clang-format off
  return {
    {"", "-w NODES [OPTION...] [PLAYBOOK] [-- ANSIBLE-OPTION...]", Operands::playbook,
     "Run an Ansible playbook on many hosts, split over runners, with one report", nullptr},
    {"config", "", Operands::none, "Print each effective setting and its origin", print_config},
  };
  // clang-format on
}

}  // namespace clushible::cli
