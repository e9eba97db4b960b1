#include "clushible/rollout/transport.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/project/project_copy.hpp"
#include "clushible/runner/environment.hpp"

namespace clushible::rollout {
namespace {

// Files that are often kept out of git. A runner may have its own.
constexpr std::array<std::string_view, 5> optional_inputs{
    "--module-path=", "--private-key=", "--become-password-file=", "--connection-password-file=",
    "--vault-id="};
constexpr std::string_view variables_file = "--extra-vars=@";

// A path as it must be spelled in the copy's project directory.
std::string relocated(const project::ProjectCopy& copy, const std::string& path, bool is_required) {
  if (path.empty() || path.starts_with('~')) return path;
  if (const auto found = copy.find(path)) return "./" + *found;
  const project::Revision& revision = copy.revision();
  const auto original = revision.tops().back() / revision.project() / path;
  std::error_code ignored;
  // What does not exist is either no path, such as `a,b` or a collection's playbook, or an error
  // that Ansible will report.
  if (revision.locate(path) && !std::filesystem::exists(original, ignored)) return path;
  if (revision.locate(path) && is_required) {
    throw base::Error("'{0}' is not in commit {1:.12}; commit it, or add --ship {0}", path,
                      revision.commit());
  }
  return original.lexically_normal();
}

void relocate_paths(const project::ProjectCopy& copy, runner::Options& options) {
  options.playbook = relocated(copy, options.playbook, true);
  for (std::string& later : options.later_playbooks) later = relocated(copy, later, true);
  if (auto given = runner::environment_of(options); given.contains("ANSIBLE_CONFIG")) {
    options.environment.push_back("ANSIBLE_CONFIG=" +
                                  relocated(copy, given["ANSIBLE_CONFIG"], true));
  }
  for (std::string& inventory : options.inventory) inventory = relocated(copy, inventory, true);
  options.vault_password_file = relocated(copy, options.vault_password_file, false);
  if (options.playbook_cmd.find('/') != std::string::npos) {
    options.playbook_cmd = relocated(copy, options.playbook_cmd, false);
  }
  for (std::string& word : options.arguments) {
    const bool is_required = word.starts_with(variables_file);
    const auto is_named = [&](std::string_view flag) { return word.starts_with(flag); };
    if (!is_required && std::ranges::none_of(optional_inputs, is_named)) continue;
    const bool has_label = is_required || word.starts_with("--vault-id=");
    const auto label = has_label ? word.find('@') : std::string::npos;
    const auto start = (label == std::string::npos ? word.find('=') : label) + 1;
    word = word.substr(0, start) + relocated(copy, word.substr(start), is_required);
  }
}

Delivery deliver_commit(const config::Settings& settings) {
  const auto copy = std::make_shared<project::ProjectCopy>(
      project::Revision(settings.runner.project_dir, settings.project.git_ref),
      settings.project.shipped);
  const project::Revision& revision = copy->revision();
  Delivery delivery{settings.runner, std::async(std::launch::deferred,
                                                [copy] { return copy->revision().commit(); })};
  relocate_paths(*copy, delivery.options);
  delivery.options.shipment = {copy->key(),
                               {revision.tops().begin(), revision.tops().end()},
                               revision.project(),
                               [copy]() -> const std::string& { return copy->archive(); }};
  auto edited = revision.uncommitted();
  std::erase_if(edited, [&](const std::string& path) { return copy->is_shipped(path); });
  if (!edited.empty() && !settings.runner.inquiry.compares) {
    delivery.warnings.push_back(
        fmt::format("commit {:.12} runs without the uncommitted changes to {}", revision.commit(),
                    base::some_of(edited)));
  }
  return delivery;
}

}  // namespace

Delivery deliver(const config::Settings& settings) {
  if (settings.project.transport == project::Transport::git) return deliver_commit(settings);
  if (!settings.project.git_ref.empty()) {
    throw base::Error("--git-ref needs --transport git; under nfs the files run as they are");
  }
  if (!settings.project.shipped.empty()) {
    throw base::Error("--ship needs --transport git; under nfs the runners see all files");
  }
  // git answers while the runners start.
  return {settings.runner,
          std::async(std::launch::async, project::current_commit, settings.runner.project_dir),
          {},
          std::async(std::launch::async, project::is_edited, settings.runner.project_dir)};
}

}  // namespace clushible::rollout
