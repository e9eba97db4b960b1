#include "clushible/cli/commands.hpp"

namespace clushible::cli {

std::vector<Command> commands() {
  // clang-format off
  return {
    {"", "-w NODES [OPTION...] [PLAYBOOK] [-- ANSIBLE-OPTION...]", Operands::playbook,
     "Run an Ansible playbook on many hosts, split over runners, with one report", nullptr},
    {"nodeset", "-f|-e|-c|-l [-x NODES] [NODES...]", Operands::many,
     "Fold, expand or count node sets, or those on standard input", print_nodeset},
    {"config", "", Operands::none, "Print each effective setting and its origin", print_config},
  };
  // clang-format on
}

}  // namespace clushible::cli
