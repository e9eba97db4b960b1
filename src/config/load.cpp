#include "clushible/config/load.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <set>

#include "clushible/base/decode.hpp"
#include "clushible/base/error.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/config/table.hpp"
#include "clushible/groups/site.hpp"
#include "clushible/sys/environment.hpp"
#include "file.hpp"

namespace clushible::config {
namespace {

namespace fs = std::filesystem;

// $PWD is preferred to the resolved path: runners may have /home/x, but not the target of that
// link.
fs::path current_directory() {
  std::error_code error;
  fs::path logical = sys::variable("PWD");
  if (logical.is_absolute() && fs::equivalent(logical, ".", error)) return logical;
  auto physical = fs::current_path(error);
  if (error) throw base::Error("cannot find the current directory: {}", error.message());
  return physical;
}

// A file that cannot be examined counts as present, so that its guards are not silently lost.
bool present(const fs::path& path) {
  std::error_code error;
  return fs::symlink_status(path, error).type() != fs::file_type::not_found;
}

fs::path site_config_path() {
  if (const auto named = sys::variable("CLUSHIBLE_CONFIG"); !named.empty()) {
    return absolute_path(named, current_directory());
  }
  std::error_code ignored;
  const auto prefix = fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  for (const auto& root : {fs::path("/"), prefix}) {
    if (!root.empty() && present(root / "etc/clushible.toml")) return root / "etc/clushible.toml";
  }
  return {};
}

class Layering {
 public:
  explicit Layering(const CommandLine& line) : table_(option_table(settings_)) {
    settings_.line = line;
  }

  void apply_files(const Settings& flags) {
    const fs::path site_path =
        flags.config_file.empty() ? site_config_path() : fs::path(flags.config_file);
    check_config_flag(site_path);
    const auto site = site_path.empty() ? File{} : read(site_path);
    const auto user = read_user_file(site_path);
    settings_.config_file = site_path;

    apply(site.general, false);
    apply(user.general, true);
    apply_variable("clushible.cluster", "CLUSHIBLE_CLUSTER");
    const auto cluster = flags.cluster.empty() ? settings_.cluster : flags.cluster;
    if (site.clusters.contains(cluster)) {
      apply(site.clusters.at(cluster), false);
    } else if (!cluster.empty() && !user.clusters.contains(cluster)) {
      unknown_cluster(cluster, site, user);
    }
    if (user.clusters.contains(cluster)) apply(user.clusters.at(cluster), true);
    tighten_guards();
    apply_variable("clushible.state_dir", "CLUSHIBLE_STATE_DIR");
    // -a, --no-limit and --hostfile replace the file's targets, as -w does.
    if (flags.selection.all || flags.runner.no_limit || !flags.selection.hostfiles.empty()) {
      start_layer(index_of("clushible.targets"), "replaced by flags");
    }
  }

  // clush.conf is read last, since other settings say where it is. It sets only what they left
  // unset.
  void apply_clush_conf() {
    const std::map<std::string, std::string_view> keys{{"ssh_user", "ssh.user"},
                                                       {"ssh_path", "ssh.program"},
                                                       {"ssh_options", "ssh.options"},
                                                       {"connect_timeout", "ssh.connect_timeout"}};
    std::string place;
    try {
      for (const auto& [name, value] : groups::read_clush_conf(settings_.groups)) {
        if (!keys.contains(name) || settings_.origins.contains(index_of(keys.at(name)))) continue;
        // A wrapper such as `sshpass ssh` needs clush's own prompt.
        if (name == "ssh_path" && value.text.find(' ') != std::string::npos) continue;
        place = value.origin + ": ";
        start_layer(index_of(keys.at(name)), value.origin);
        set(table_[index_of(keys.at(name))].field,
            name == "ssh_options" ? value.text : value.word());
      }
    } catch (const base::Error& error) {
      settings_.warnings.push_back(place + error.what());
    }
  }

  void apply_flags() {
    std::set<std::size_t> seen;
    for (const auto& [index, value, spelling] : settings_.line.assignments) {
      if (index == unknown_option) {
        settings_.runner.arguments.push_back(value);
        continue;
      }
      const auto& option = table_[index];
      if (seen.insert(index).second) start_layer(index, option.long_flag());
      try {
        set(option.field, value);
      } catch (const base::Error& error) {
        throw base::Error("{}: {}", spelling, error.what());
      }
    }
  }

  Settings finish() && {
    // Repeated flags unite, while the sets of several files must all hold.
    auto& valid = settings_.selection.valid_targets;
    const auto origin = settings_.origins.find(index_of("clushible.valid_targets"));
    if (valid.size() > 1 && origin->second.starts_with("--")) {
      valid = {fmt::format("{}", fmt::join(valid, ","))};
    }
    auto& directory = settings_.runner.project_dir;
    if (directory.empty()) directory = current_directory();
    return std::move(settings_);
  }

 private:
  // Ansible's -c names a connection plugin, such as `local` or `community.docker.docker`.
  void check_config_flag(const fs::path& path) const {
    std::error_code ignored;
    for (const auto& [index, value, spelling] : settings_.line.assignments) {
      if (spelling != "-c" || table_[index].long_flag() != "--config" || path.filename() != value ||
          value.ends_with(".toml") || (present(path) && !is_directory(path, ignored))) {
        continue;
      }
      throw base::Error(
          "cannot read '{}': there is no such file; -c is --config here, so for Ansible's plugin "
          "give --connection {}",
          path.string(), value);
    }
  }

  File read(const fs::path& path) {
    auto file = read_config_file(path);
    settings_.warnings.insert(settings_.warnings.end(), file.warnings.begin(), file.warnings.end());
    return file;
  }

  File read_user_file(const fs::path& site_path) {
    const auto path = user_config_path();
    struct stat status {};
    std::error_code ignored;
    if (::stat(path.c_str(), &status) != 0 || fs::equivalent(path, site_path, ignored)) return {};
    // sudo can keep HOME, and a config file names programs to run.
    if (status.st_uid != ::geteuid() && status.st_uid != 0) {
      settings_.warnings.push_back(
          fmt::format("{}: ignored, since another user owns it", path.string()));
      return {};
    }
    return read(path);
  }

  static void set(const Field& field, const std::string& value) {
    if (field.shape == Shape::words) {
      for (const auto& word : base::shell_split(value)) field.set(word);
    } else if (field.shape == Shape::path || field.shape == Shape::paths) {
      field.set(absolute_path(value, current_directory()));
    } else {
      field.set(value);
    }
  }

  void start_layer(std::size_t index, const std::string& origin, bool adds = false) {
    auto& known = settings_.origins[index];
    if (adds || table_[index].is(additive)) {
      known += (known.empty() ? "" : ", ") + origin;
    } else {
      table_[index].field.clear();
      known = origin;
    }
  }

  void apply(const Entry& entry, bool adds) {
    start_layer(entry.option, entry.origin, adds);
    for (const auto& value : entry.values) table_[entry.option].field.set(value);
  }

  void apply(const Layer& layer, bool users) {
    for (const auto& entry : layer.entries) {
      const auto& option = table_[entry.option];
      if (users &&
          (option.key() == "clushible.groups_dir" || option.key() == "clushible.group_source")) {
        regrouping_ = entry;
      }
      if (users && option.is(safeguard)) {
        user_guards_.push_back(entry);
        continue;
      }
      // In the site's file, a cluster's guard replaces the general one even if the option is
      // additive.
      if (!users && option.is(safeguard)) {
        option.field.clear();
        settings_.origins.erase(entry.option);
      }
      apply(entry, false);
    }
    for (const auto& [index, rows] : layer.rules) apply(index, rows);
  }

  void apply(std::size_t index, const Rows& found) {
    const auto rules = rule_tables(settings_)[index];
    settings_.rule_origins[index] = found.origin;
    rules.resize(0);
    rules.resize(found.rows.size());
    for (std::size_t row = 0; row < found.rows.size(); ++row) {
      const auto keys = rules.keys(row);
      for (const auto& entry : found.rows[row]) {
        for (const auto& value : entry.values) keys[entry.option].field.set(value);
      }
    }
  }

  [[noreturn]] void refuse_loosening(const Entry& entry) const {
    throw base::Error("{}: a user's own file cannot loosen the site's guards; use {} for one run",
                      entry.origin, table_[entry.option].long_flag());
  }

  void tighten_guards() {
    // A guard that names a group would change its meaning with another group source.
    const auto& selection = settings_.selection;
    const auto guards = fmt::format("{}{}", fmt::join(selection.valid_targets, ""),
                                    fmt::join(selection.protected_hosts, ""));
    if (regrouping_ && guards.find_first_of("@*?") != std::string::npos) {
      refuse_loosening(*regrouping_);
    }
    for (const auto& entry : user_guards_) {
      const auto& field = table_[entry.option].field;
      const auto before = field.get();
      apply(entry, true);
      if (field.shape == Shape::flag && before[0] == "false" && field.get() != before) {
        refuse_loosening(entry);
      }
    }
  }

  void apply_variable(std::string_view key, const char* name) {
    const auto value = sys::variable(name);
    if (value.empty()) return;
    start_layer(index_of(key), fmt::format("${}", name));
    set(table_[index_of(key)].field, value);
  }

  std::size_t index_of(std::string_view key) const {
    return static_cast<std::size_t>(std::ranges::find(table_, key, &Option::key) - table_.begin());
  }

  [[noreturn]] static void unknown_cluster(const std::string& name, const File& site,
                                           const File& user) {
    std::set<std::string> names;
    for (const auto* file : {&site, &user}) {
      for (const auto& [known, layer] : file->clusters) names.insert(known);
    }
    if (names.empty()) {
      throw base::Error("unknown cluster '{}': the config has no [cluster.NAME] table", name);
    }
    throw base::Error("unknown cluster '{}'; the config has {}", name, fmt::join(names, ", "));
  }

  Settings settings_;
  std::vector<Option> table_;
  std::vector<Entry> user_guards_;
  std::optional<Entry> regrouping_;  // of the user's file
};

}  // namespace

Settings load_flags(const CommandLine& line) {
  Layering layering(line);
  layering.apply_flags();
  return std::move(layering).finish();
}

Settings load(const CommandLine& line) {
  Layering layering(line);
  layering.apply_files(load_flags(line));
  layering.apply_flags();
  layering.apply_clush_conf();
  return std::move(layering).finish();
}

fs::path user_config_path() {
  fs::path directory = sys::variable("XDG_CONFIG_HOME");
  if (!directory.is_absolute()) directory = fs::path(sys::variable("HOME")) / ".config";
  return directory.is_absolute() ? directory / "clushible/clushible.toml" : fs::path();
}

}  // namespace clushible::config
