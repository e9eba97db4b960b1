#include "clushible/rollout/reach.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "clushible/base/text.hpp"
#include "clushible/nodeset/nodeset.hpp"

namespace clushible::rollout {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

constexpr auto folders_of_one_role = std::to_array<std::string_view>(
    {"tasks", "handlers", "defaults", "vars", "meta", "templates", "files"});

// The host or group whose variables the file holds; empty if it is below no such folder.
std::string owner_of(const fs::path& path, std::string_view folder, auto&& is_known) {
  auto part = std::ranges::find(path, fs::path(folder));
  if (part == path.end() || ++part == path.end()) return "";
  const std::string ending = part->extension();
  const bool has_ending = ending == ".yml" || ending == ".yaml" || ending == ".json";
  return is_known(part->string())                        ? part->string()
         : has_ending && is_known(part->stem().string()) ? part->stem().string()
                                                         : "";
}

class Reach {
 public:
  Reach(const Change& change, const messages::Survey& survey, const Names& targets,
        const messages::Inventory& inventory, const std::string& listing)
      : change_(change),
        survey_(survey),
        targets_(targets),
        inventory_(inventory),
        known_(inventory.hosts),
        listing_(listing) {}

  std::optional<Names> of(const std::string& path) const {
    const auto leads_to_it = [&](const fs::path& target) {
      return !fs::path(path).lexically_relative(target).string().starts_with("..");
    };
    if (std::ranges::any_of(change_.linked, leads_to_it)) return std::nullopt;
    if (is_document(path)) return Names{};
    if (std::ranges::count(survey_.ties, messages::Stops::never, &messages::Tie::stops) > 0) {
      return std::nullopt;
    }
    if (auto hosts = of_variables(path)) return hosts;
    return of_role(path);
  }

 private:
  bool is_document(const fs::path& path) const {
    const std::string ending = path.extension();
    const std::string name = path.filename();
    const bool is_text = ending == ".md" || ending == ".rst" || name == "LICENSE";
    const bool is_listed = listing_.find(" " + path.string() + "\n") != std::string::npos;
    const bool is_copied = std::ranges::count(path, fs::path("files")) > 0;
    const bool is_beside = !path.has_parent_path() || !change_.mentions({path.begin()->string()});
    return is_text && !is_listed && !is_copied && is_beside &&
           !change_.mentions({ending.empty() ? name : ending});
  }

  std::optional<Names> of_variables(const fs::path& path) const {
    if (survey_.reads_inventory) return std::nullopt;
    const auto is_host = [&](const std::string& name) { return known_.contains(name); };
    if (const auto host = owner_of(path, "host_vars", is_host); !host.empty()) return Names{host};
    const auto is_group = [&](const std::string& name) { return inventory_.groups.contains(name); };
    const std::string group = owner_of(path, "group_vars", is_group);
    if (group.empty() || group == "all" ||
        change_.mentions({"group_vars", "group_by", "add_host"})) {
      return std::nullopt;
    }
    Names hosts;
    for (const auto host : inventory_.groups.at(group)) hosts.push_back(inventory_.hosts.at(host));
    return hosts;
  }

  // A role's plugins serve all plays, and its files may be named from elsewhere.
  std::optional<Names> of_role(const fs::path& path) const {
    for (fs::path inner = path.parent_path(); inner.has_parent_path();
         inner = inner.parent_path()) {
      const fs::path folder = inner.parent_path();
      const auto role = survey_.roles.find(folder);
      if (role == survey_.roles.end() || folder.parent_path().filename() != "roles" ||
          std::ranges::count(folders_of_one_role, inner.filename().string()) == 0) {
        continue;
      }
      const std::string name = folder.filename();
      if (change_.mentions({"roles/" + name + "/", "roles/{{", "../" + name, "../{{"})) break;
      Names hosts;
      for (const auto host : role->second) hosts.push_back(targets_.at(host));
      return hosts;
    }
    return std::nullopt;
  }

  const Change& change_;
  const messages::Survey& survey_;
  const Names& targets_;
  const messages::Inventory& inventory_;
  const nodeset::NodeSet known_;
  const std::string& listing_;
};

}  // namespace

std::optional<Names> hosts_reached(const Change& change, const messages::Survey& survey,
                                   const Names& targets, const messages::Inventory& inventory,
                                   const std::string& listing) {
  const Reach reach(change, survey, targets, inventory, listing);
  std::set<std::string> hosts;
  for (const std::string& path : change.paths) {
    const auto more = reach.of(path);
    if (!more) return std::nullopt;
    hosts.insert(more->begin(), more->end());
  }
  return Names(hosts.begin(), hosts.end());
}

}  // namespace clushible::rollout
