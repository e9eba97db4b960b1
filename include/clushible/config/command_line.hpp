// Reads the words of a command line against the option table. Values stay whole. Every flag that
// Ansible has is recognised, also abbreviated, joined or after `--`, so that none which bears on
// the split can reach Ansible unseen.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/config/settings.hpp"

namespace clushible::config {

// The `option` of a word after `--` that the table does not know, and that is passed on as it is.
constexpr std::size_t unknown_option = static_cast<std::size_t>(-1);

// `words` leaves out the program's name. The first operand is the command if it is among
// `commands`.
CommandLine parse_command_line(const std::vector<std::string>& words,
                               const std::vector<std::string>& commands = {});

// The name of the command, and of a link, that takes ansible-playbook's command line.
constexpr std::string_view drop_in = "ansible-playbook";
// Nothing if it runs no play or cannot be split, and so is for the real program.
std::optional<CommandLine> parse_ansible_line(const std::vector<std::string>& words);

// Makes the operands the playbooks.
void take_playbook(CommandLine& line);

// The command as it may be shown: without the values of -e.
std::string display_command(const CommandLine& line);

}  // namespace clushible::config
