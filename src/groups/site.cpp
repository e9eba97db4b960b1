#include "clushible/groups/site.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "clushible/base/decode.hpp"
#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/sys/environment.hpp"
#include "clushible/sys/file.hpp"
#include "command_source.hpp"

namespace clushible::groups {
namespace {

namespace fs = std::filesystem;

using Values = std::map<std::string, IniValue>;

// ClusterShell passes over files that this user may not read, and sites rely on it.
bool readable(const fs::path& path) {
  return ::access(path.c_str(), R_OK) == 0;
}

// Returns the directory of the last file, if there is any.
fs::path read_layers(const Options& options, const char* name, std::vector<IniSection>& sections) {
  fs::path last;
  for (const auto& directory : search_path(options)) {
    if (!readable(directory / name)) continue;
    read_ini(sys::read_file(directory / name), directory / name, sections);
    last = directory;
  }
  return last;
}

Values values_in(const std::vector<IniSection>& sections, std::string_view name) {
  Values values;
  for (const auto wanted : {name, std::string_view("DEFAULT")}) {
    const auto found = std::ranges::find(sections, wanted, &IniSection::name);
    if (found != sections.end()) values.insert(found->values.begin(), found->values.end());
  }
  return values;
}

// Whether this is the command with which ClusterShell's own groups.conf reads the flat file.
bool reads_flat_file(std::string_view map) {
  return map.find("f=$CFGDIR/groups.d/local.cfg; sed -n 's/^$GROUP:") != std::string_view::npos &&
         map.ends_with("/p' $f");
}

class SiteReader {
 public:
  explicit SiteReader(const Options& options) : options_(options) {}

  Site read() && {
    std::vector<IniSection> sections;
    if (options_.file.empty()) {
      directory_ = read_layers(options_, "groups.conf", sections);
    } else {
      read_ini(sys::read_file(options_.file), options_.file, sections);
      directory_ = fs::path(options_.file).parent_path();
    }
    if (directory_.empty()) {
      read_without_groups_conf();
      return std::move(site_);
    }
    auto main = values_in(sections, "Main");
    for (const auto& file :
         files(main[main.contains("groupsdir") ? "groupsdir" : "confdir"], ".conf")) {
      std::vector<IniSection> own;
      read_ini(sys::read_file(file), file, own);
      add_sections(own, file.parent_path());
    }
    for (const auto& file : files(main["autodir"], ".yaml")) add_yaml(file);
    add_sections(sections, directory_);
    choose_default(main["default"]);
    return std::move(site_);
  }

 private:
  void read_without_groups_conf() {
    std::error_code ignored;
    for (const auto& directory : search_path(options_)) {
      if (fs::is_directory(directory / "groups.d", ignored)) directory_ = directory;
    }
    if (directory_.empty()) return;
    if (readable(directory_ / "groups.d/local.cfg")) {
      add("local", flat_source(directory_), directory_);
    }
    for (const auto& file : files({"$CFGDIR/groups.d"}, ".yaml")) add_yaml(file);
  }

  std::vector<fs::path> files(const IniValue& directories, std::string_view ending) const {
    std::vector<fs::path> found;
    std::set<fs::path> seen;
    for (const auto& word : base::shell_split(directories.text)) {
      std::error_code error;
      const auto directory = fs::canonical(substitute(word, {{"CFGDIR", directory_}}), error);
      if (error || !seen.insert(directory).second) continue;
      if (!fs::is_directory(directory)) {
        throw base::Error("{}: '{}' is not a directory", directories.origin, directory.string());
      }
      std::set<fs::path> sorted;
      for (const auto& entry : fs::directory_iterator(directory, error)) {
        const auto name = entry.path().filename().string();
        if (name.ends_with(ending) && name[0] != '.' && readable(entry)) sorted.insert(entry);
      }
      found.insert(found.end(), sorted.begin(), sorted.end());
    }
    return found;
  }

  static std::unique_ptr<Source> flat_source(const fs::path& directory) {
    return table_source([directory] {
      const auto old = directory / "groups";
      const auto file = fs::is_regular_file(old) ? old : directory / "groups.d/local.cfg";
      return readable(file) ? read_flat_groups(sys::read_file(file), file) : Table{};
    });
  }

  void add_sections(const std::vector<IniSection>& sections, const fs::path& directory) {
    const auto defaults = values_in(sections, "DEFAULT");
    for (const auto& section : sections) {
      if (section.name == "Main" || section.name == "DEFAULT") continue;
      auto values = section.values;
      values.insert(defaults.begin(), defaults.end());
      const auto& map = values["map"].text;
      if (map.empty() && values["mapall"].text.empty()) {
        throw base::Error("{}: [{}] needs a 'map' or 'mapall' command", section.origin,
                          section.name);
      }
      const auto allow = values["allow_empty"].word();
      for (const auto alias : base::split(section.name, ',')) {
        const Commands commands{.source = std::string(base::trim(alias)),
                                .map = map,
                                .mapall = values["mapall"].text,
                                .all = values["all"].text,
                                .list = values["list"].text,
                                .reverse = values["reverse"].text,
                                .allow_empty = allow == "yes" || allow == "true",
                                .directory = directory};
        add(commands.source,
            reads_flat_file(map) ? flat_source(directory)
                                 : command_source(commands, options_.timeout),
            section.origin);
      }
    }
  }

  void add_yaml(const fs::path& file) {
    auto groups = read_yaml_groups(sys::read_file(file), file);
    site_.warnings.insert(site_.warnings.end(), groups.warnings.begin(), groups.warnings.end());
    for (auto& [name, table] : groups.sources) {
      add(name, table_source([once = std::move(table)]() mutable { return std::move(once); }),
          file);
    }
  }

  void add(const std::string& name, std::unique_ptr<Source> source, const std::string& origin) {
    if (const auto [first, is_new] = origins_.emplace(name, origin); !is_new) {
      throw base::Error("{}: group source '{}' is also defined in {}; rename one", origin, name,
                        first->second);
    }
    if (site_.sources.empty()) site_.default_source = name;
    site_.sources[name] = std::move(source);
    site_.order.push_back(name);
  }

  void choose_default(const IniValue& named) {
    const auto name = named.word();
    if (name.empty()) return;
    if (!site_.sources.contains(name)) {
      throw base::Error("{}: the default group source '{}' is not defined", named.origin, name);
    }
    site_.default_source = name;
  }

  const Options& options_;
  fs::path directory_;
  std::map<std::string, std::string> origins_;
  Site site_;
};

}  // namespace

std::vector<fs::path> search_path(const Options& options) {
  if (!options.directory.empty()) return {options.directory};
  std::vector<fs::path> directories{"/etc/clustershell"};
  const auto add = [&](const char* variable, const char* below) {
    const auto value = sys::variable(variable);
    if (value.empty()) return false;
    directories.push_back(*below == '\0' ? fs::absolute(value) : fs::absolute(value) / below);
    return true;
  };
  add("HOME", ".local/etc/clustershell");
  if (!add("XDG_CONFIG_HOME", "clustershell")) add("HOME", ".config/clustershell");
  add("CLUSTERSHELL_CFGDIR", "");
  return directories;
}

Site read_site(const Options& options) {
  std::error_code ignored;
  if (!options.directory.empty() && !fs::is_directory(options.directory, ignored)) {
    throw base::Error("groups_dir: '{}' is not a directory", options.directory);
  }
  return SiteReader(options).read();
}

std::map<std::string, IniValue> read_clush_conf(const Options& options) {
  std::vector<IniSection> sections;
  read_layers(options, "clush.conf", sections);
  return values_in(sections, "Main");
}

}  // namespace clushible::groups
