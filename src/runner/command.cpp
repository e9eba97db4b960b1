#include "clushible/runner/command.hpp"

#include <fmt/format.h>

#include "clushible/base/text.hpp"

namespace clushible::runner {

std::string playbook_name(const Options& options) {
  std::string name = options.playbook;
  for (const std::string& later : options.later_playbooks) name += ' ' + later;
  return name;
}

std::vector<std::string> playbook_arguments(const Options& options) {
  std::vector<std::string> words = options.later_playbooks;
  words.insert(words.begin(), options.playbook);
  for (std::string& word : words) {
    if (word.starts_with('-')) word.insert(0, "./");
  }
  const auto add_value = [&](std::string_view flag, const std::string& value) {
    if (!value.empty()) words.push_back(fmt::format("{}={}", flag, value));
  };
  for (const std::string& inventory : options.inventory) add_value("--inventory", inventory);
  add_value("--tags", options.tags);
  add_value("--skip-tags", options.skip_tags);
  if (options.check) words.emplace_back("--check");
  if (options.ask_vault_pass) words.emplace_back("--ask-vault-pass");
  if (options.ask_become_pass) words.emplace_back("--ask-become-pass");
  if (options.ask_pass) words.emplace_back("--ask-pass");
  words.insert(words.end(), options.arguments.begin(), options.arguments.end());
  return words;
}

std::string equivalent_command(const Options& options, const std::vector<std::string>& hosts,
                               unsigned forks) {
  std::vector<std::string> words = playbook_arguments(options);
  if (const std::string& module = options.inquiry.module; module.empty()) {
    words.insert(words.begin(), options.playbook_cmd);
  } else {
    words[0] = "--module-name=" + module;
    // As with -e, the values may be secret.
    if (!options.inquiry.arguments.empty()) words.insert(words.begin() + 1, "--args=...");
    words.insert(words.begin(), {"ansible", "all"});
  }
  if (!options.vault_password_file.empty()) {
    words.push_back("--vault-password-file=" + options.vault_password_file);
  }
  words.push_back(fmt::format("--forks={}", forks));
  words.push_back(fmt::format("--limit={}", fmt::join(hosts, ",")));
  return fmt::format("cd {} && {}", base::shell_quote(options.project_dir),
                     base::shell_join(words));
}

}  // namespace clushible::runner
