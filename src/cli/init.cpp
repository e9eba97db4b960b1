#include <fmt/format.h>
#include <unistd.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/describe.hpp"
#include "clushible/groups/formats.hpp"
#include "clushible/selection/sources.hpp"
#include "clushible/sys/console.hpp"
#include "clushible/sys/environment.hpp"
#include "clushible/sys/file.hpp"
#include "clushible/sys/process.hpp"

namespace clushible::cli {
namespace {

namespace fs = std::filesystem;

bool is_playbook(const fs::path& file) {
  if (file.extension() != ".yml" && file.extension() != ".yaml") return false;
  if (!fs::is_regular_file(file) || ::access(file.c_str(), R_OK) != 0) return false;
  try {
    const auto plays = YAML::Load(sys::read_file(file));
    if (!plays.IsSequence() || plays.size() == 0 || !plays[0].IsMap()) return false;
    return plays[0]["hosts"] || plays[0]["import_playbook"] ||
           plays[0]["ansible.builtin.import_playbook"];
  } catch (const YAML::Exception&) {
    return false;
  }
}

std::string find_playbook(const fs::path& project) {
  std::set<std::string> found;
  for (const auto& folder : {fs::path(), fs::path("playbooks")}) {
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(project / folder, ignored)) {
      if (!is_playbook(entry)) continue;
      const auto name = folder / entry.path().filename();
      if (name.stem() == "site") return name;
      found.insert(name);
    }
  }
  if (found.size() == 1) return *found.begin();
  if (found.empty()) {
    throw base::Error(
        "found no playbook in '{}'; run this in the Ansible project, or give --project-dir or "
        "--playbook",
        project.string());
  }
  throw base::Error("found several playbooks, {}; choose one with --playbook",
                    fmt::join(found, ", "));
}

bool names_inventory(const fs::path& ansible_cfg) {
  if (!exists(ansible_cfg)) return false;
  std::vector<groups::IniSection> sections;
  groups::read_ini(sys::read_file(ansible_cfg), ansible_cfg, sections);
  return std::ranges::any_of(sections, [](const groups::IniSection& section) {
    return section.name == "defaults" && section.values.contains("inventory");
  });
}

std::vector<std::string> find_inventory(const fs::path& project) {
  if (names_inventory(project / "ansible.cfg")) return {};
  std::set<std::string> found;
  for (const auto& entry : fs::directory_iterator(project)) {
    const auto name = entry.path().filename();
    const bool likely = name.stem() == "hosts" || name.stem().string().ends_with("inventory");
    if (likely && !is_playbook(entry)) found.insert(name);
  }
  if (found.size() > 1) {
    throw base::Error("found several inventories, {}; choose with -i", fmt::join(found, ", "));
  }
  return {found.begin(), found.end()};
}

// cron and SSH logins have a short PATH, so a program outside the system's is named in full.
std::string locate_program(const std::string& program) {
  if (program.find('/') != std::string::npos) return program;
  const fs::path found = sys::find_program(program).value_or("");
  const bool is_usual = found.parent_path() == "/usr/bin" || found.parent_path() == "/bin";
  return is_usual || !found.is_absolute() ? program : found.string();
}

std::string find_groups_dir(const fs::path& project) {
  if (exists(project / "clustershell/groups.conf")) return project / "clustershell";
  const fs::path named = sys::variable("CLUSTERSHELL_CFGDIR");
  return !named.empty() && exists(named / "groups.conf") ? fs::absolute(named) : fs::path();
}

// Sets valid_targets from the inventory, and the runners from a group with a usual name.
void adopt_hosts(config::Settings& found) {
  const auto inventory = selection::read_local_inventory(found.runner);
  auto& selection = found.selection;
  if (inventory.hosts.empty()) {
    sys::warn("no inventory could be read on this machine, so valid_targets is not set");
  } else if (selection.valid_targets.empty()) {
    selection.valid_targets = {nodeset::fold(inventory.hosts)};
  }
  if (!selection.runners.empty()) return;
  auto resolver = selection::make_resolver(found, true);
  resolver.add("inventory", selection::inventory_source(
                                [&]() -> const messages::Inventory& { return inventory; }));
  const nodeset::NodeSet groups(resolver.list("").names);
  for (const std::string name : {"runners", "leaders", "su-leaders"}) {
    if (!groups.contains(name)) continue;
    selection.runners = {nodeset::fold(nodeset::parse("@" + name, resolver))};
    sys::say(fmt::format("the runners are the hosts of the group @{}", name));
    return;
  }
  sys::say("this machine is the runner until you set runners under [clushible]");
}

}  // namespace

int init_config(const config::Settings& settings) {
  const auto& operands = settings.line.operands;
  const std::string file = !operands.empty()               ? operands[0]
                           : !settings.config_file.empty() ? settings.config_file
                                                           : "clushible.toml";
  if (file != "-" && exists(fs::symlink_status(file))) {
    throw base::Error("'{}' exists; name another file, or - for standard output", file);
  }
  auto found = settings;
  auto& runner = found.runner;
  if (runner.playbook.empty()) runner.playbook = find_playbook(runner.project_dir);
  if (runner.inventory.empty()) runner.inventory = find_inventory(runner.project_dir);
  runner.playbook_cmd = locate_program(runner.playbook_cmd);
  if (found.groups.directory.empty()) found.groups.directory = find_groups_dir(runner.project_dir);
  adopt_hosts(found);
  sys::say(no_targets_advice);

  const auto text = config::minimal_config(found);
  if (file == "-") {
    sys::print(text);
    return 0;
  }
  sys::write_file(file, text);
  sys::print(
      base::printable(fmt::format("Wrote {0}. Check it with:\n  clushible -c {0} doctor\nAs "
                                  "/etc/clushible.toml it needs no -c.\n",
                                  base::shell_quote(file))));
  return 0;
}

}  // namespace clushible::cli
