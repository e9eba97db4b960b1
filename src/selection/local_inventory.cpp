#include <unistd.h>

#include <filesystem>
#include <set>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/selection/sources.hpp"
#include "clushible/sys/environment.hpp"
#include "clushible/sys/process.hpp"

namespace clushible::selection {
namespace {

constexpr base::Millis local_inventory_timeout{300'000};

bool has_inventory(const runner::Options& options) {
  std::error_code ignored;
  const std::filesystem::path project = options.project_dir;
  return std::filesystem::is_directory(project, ignored) &&
         (!options.inventory.empty() || !sys::variable("ANSIBLE_INVENTORY").empty() ||
          !sys::variable("ANSIBLE_CONFIG").empty() || exists(project / "ansible.cfg", ignored) ||
          std::filesystem::exists("/etc/ansible/hosts", ignored));
}

// Each line of the graph is `  |` for each level, and then `--@group:` or `--host`.
messages::Inventory read_graph(std::string_view graph) {
  messages::Inventory inventory;
  std::map<std::string, std::uint32_t, std::less<>> places;
  std::map<std::string, std::set<std::uint32_t>> groups;
  std::vector<std::string> open{"all"};
  for (auto line : base::split(graph, '\n')) {
    std::size_t depth = 0;
    for (; line.starts_with("  |"); line.remove_prefix(3)) ++depth;
    if (depth == 0 || depth > open.size() || !line.starts_with("--")) continue;
    line.remove_prefix(2);
    open.resize(depth);
    if (line.starts_with('@') && line.ends_with(':')) {
      groups.try_emplace(open.emplace_back(line.substr(1, line.size() - 2)));
      continue;
    }
    const auto [host, is_new] = places.try_emplace(std::string(line), inventory.hosts.size());
    if (is_new) inventory.hosts.emplace_back(line);
    for (const auto& group : open) groups[group].insert(host->second);
  }
  for (const auto& [name, hosts] : groups) {
    inventory.groups[name].assign(hosts.begin(), hosts.end());
  }
  return inventory;
}

}  // namespace

messages::Inventory read_local_inventory(const runner::Options& options) {
  if (!has_inventory(options)) return {};
  const auto beside =
      std::filesystem::path(options.playbook_cmd).replace_filename("ansible-inventory");
  sys::Command command{
      {::access(beside.c_str(), X_OK) == 0 ? beside : beside.filename(), "--graph"},
      options.project_dir,
      {"LC_ALL=C.UTF-8", "ANSIBLE_NOCOLOR=1"}};
  for (const auto& source : options.inventory) command.argv.push_back("--inventory=" + source);
  if (!options.inventory.empty()) {
    command.environment.emplace_back("ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=1");
  }
  if (!options.vault_password_file.empty()) {
    command.argv.push_back("--vault-password-file=" + options.vault_password_file);
  }
  sys::Completed done;
  try {
    done = sys::run(command, local_inventory_timeout);
  } catch (const base::Error&) {
    return {};  // the controller needs no Ansible
  }
  if (done.status != 0) {
    throw base::Error("cannot read the inventory on this machine: {}",
                      done.timed_out ? "no answer in time" : base::trim(done.errors));
  }
  return read_graph(done.output);
}

}  // namespace clushible::selection
