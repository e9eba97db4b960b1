#include "clushible/config/load.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>

#include "clushible/base/decode.hpp"
#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/config/describe.hpp"
#include "clushible/sys/file.hpp"

namespace clushible::config {
namespace {

using Strings = std::vector<std::string>;

// A site's file and a user's, and nothing of this machine's.
struct Files {
  sys::TemporaryDirectory temporary;
  std::string root = temporary.path();

  explicit Files(std::string_view site, std::string_view user = "") {
    std::filesystem::create_directory(root + "/clushible");
    sys::write_file(root + "/site.toml", site);
    sys::write_file(root + "/clushible/clushible.toml", user);
    ::setenv("XDG_CONFIG_HOME", root.c_str(), 1);
    ::setenv("CLUSHIBLE_CONFIG", (root + "/site.toml").c_str(), 1);
    ::unsetenv("CLUSHIBLE_CLUSTER");
    ::unsetenv("CLUSHIBLE_STATE_DIR");
  }

  Settings operator()(std::string_view line = "") const {
    auto words = base::shell_split(line);
    words.insert(words.begin(), "--groups-dir=" + root);
    return load(parse_command_line(words));
  }

  std::string error(std::string_view line = "") const {
    try {
      (*this)(line);
    } catch (const base::Error& error) {
      std::string text = error.what();
      while (text.find(root) != std::string::npos) text.erase(text.find(root), root.size() + 1);
      return text;
    }
    return "loaded";
  }
};

}  // namespace

TEST_CASE("a file of the Python clushible loads") {
  const auto settings = Files(R"([core]
debug = false
transport = "git"
dry_run = "false"
[logging]
level = "info"
file = "/var/log/clushible.log"
[ansible]
forks = "12"
inventory = "None"
playbook_cmd = "None"
vault_passwd_file = "/root/vault"
)")();
  CHECK(settings.project.transport == project::Transport::git);
  CHECK_FALSE(settings.dry_run);
  CHECK(settings.log_level == LogLevel::info);
  CHECK(settings.schedule.forks == 12);
  CHECK(settings.runner.inventory.empty());
  CHECK(settings.runner.playbook_cmd == "ansible-playbook");
  CHECK(settings.runner.vault_password_file == "/root/vault");
  REQUIRE(settings.warnings.size() == 1);
  CHECK(settings.warnings[0].ends_with(":4: \"false\" is read as false; write it without quotes"));
}

TEST_CASE("all problems of a file come at once, in its order") {
  CHECK(Files(R"(runners = "a"
[clushible]
nsets = -1
playbook = "x"
[ansible]
frks = 3
[cluster.unused]
valid_target = "n1"
[[placement]]
alowed = "a"
[lodging]
)")
            .error() == R"(site.toml:1: 'runners' belongs under [clushible]
site.toml:3: nsets: expected a whole number from 0 to 1000000000, not '-1'
site.toml:4: unknown key 'playbook' in [clushible]; it belongs under [ansible]
site.toml:6: unknown key 'frks' in [ansible]; did you mean 'forks'?
site.toml:8: unknown key 'valid_target'; did you mean 'valid_targets'?
site.toml:9: [[placement]] needs 'targets'
site.toml:10: unknown key 'alowed' in [[placement]]; did you mean 'allowed'?
site.toml:11: unknown section [lodging]; did you mean 'logging'?)");
  CHECK(Files("[core]\nverbose = \n").error().starts_with("site.toml:2: this is not valid TOML"));
  CHECK(Files("").error("-c /missing.toml") ==
        "cannot read '/missing.toml': No such file or directory");
}

TEST_CASE("flags beat a cluster, which beats the user's file, which beats the site's") {
  const Files files(R"([ansible]
forks = 1
check = true
project_dir = "project"
inventory = ["a", "b"]
[clushible]
nsets = 1
fscale = 1
retries = 1
targets = "n1"
exclude = "n2"
[cluster.big]
fscale = 3
ansible.forks = 3
ssh.user = "big"
[[cluster.big.placement]]
targets = "n[1-2]"
allowed = "svc1"
)",
                    "[clushible]\nnsets = 2\nfscale = 2\n");
  const auto settings = files("--cluster big -f 4 -i c --no-check -a -x n3");
  CHECK(settings.schedule.retries == 1);
  CHECK(settings.schedule.nsets == 2);
  CHECK(settings.schedule.fscale == 3);
  CHECK(settings.schedule.forks == 4);
  CHECK(settings.connection.user == "big");
  CHECK(settings.placement.rules.at(0).allowed == "svc1");
  CHECK(settings.runner.inventory == Strings{"c"});
  CHECK(settings.runner.project_dir == files.root + "/project");
  CHECK_FALSE(settings.runner.check);
  CHECK(settings.selection.targets.empty());
  CHECK(settings.selection.exclude == Strings{"n2", "n3"});
  CHECK(files().placement.rules.empty());
  CHECK(files.error("--cluster bog") == "unknown cluster 'bog'; the config has big");
}

TEST_CASE("a user's file can only tighten the guards") {
  constexpr std::string_view site =
      "[clushible]\nvalid_targets = '@ok'\nprotected = 'a1'\n[cluster.c]\nvalid_targets = 'c1'\n";
  {
    const Files files(site, "[clushible]\nvalid_targets = 'n[1-99]'\nprotected = 'None'\n");
    CHECK(files().selection.valid_targets == Strings{"@ok", "n[1-99]"});
    CHECK(files("--cluster c").selection.valid_targets == Strings{"c1", "n[1-99]"});
    CHECK(files("--protected a2").selection.protected_hosts == Strings{"a1", "a2"});
    CHECK(files("--valid-targets x --valid-targets y").selection.valid_targets == Strings{"x,y"});
  }
  CHECK(Files(site, "[cluster.mine]\ndisable_target_validation = true\n").error("--cluster mine") ==
        "clushible/clushible.toml:2: a user's own file cannot loosen the site's guards; use "
        "--disable-target-validation for one run");
  CHECK(Files(site, "[clushible]\ngroup_source = 'mine'\n")
            .error()
            .ends_with("use --groupsource for one run"));
}

TEST_CASE("unbreakable spaces between a key and its value are spaces") {
  CHECK(Files("[ansible]\nforks\u00a0=\u00a07\n")().schedule.forks == 7);
}

TEST_CASE("a key of any depth is refused, while a value can have any number of dots") {
  std::string dotted;
  for (int i = 0; i < 100'000; ++i) dotted += "a.";
  CHECK(Files("\n" + dotted + "b = 1").error() ==
        "site.toml:2: a key is nested deeper than the limit of 1000");
  CHECK(Files("[ansible]\nplaybook = '" + dotted + "'").error() == "loaded");
}

TEST_CASE("clush.conf fills what nothing else sets") {
  const Files files("[ssh]\nuser = 'ours'\n");
  sys::write_file(files.root + "/clush.conf",
                  "[Main]\nssh_user: theirs\nssh_options: -oA=1\u00a0-oB=2\n"
                  "connect_timeout: '2.5' # seconds\n");
  const auto connection = files().connection;
  CHECK(connection.user == "ours");
  CHECK(connection.ssh_options == Strings{"-oA=1", "-oB=2"});
  CHECK(connection.connect_timeout == base::Millis(2500));
}

TEST_CASE("the template and the effective settings load back") {
  std::string uncommented;
  const auto whole = config_template();
  for (const auto line : base::split(whole, '\n')) {
    uncommented.append(line.substr(line.size() > 1 && line[0] == '#' && line[1] != ' ' ? 1 : 0)) +=
        '\n';
  }
  const auto values = [](Settings settings) {
    Strings found;
    for (const auto& option : option_table(settings)) {
      if (!option.keys.empty() && option.key() != "clushible.groups_dir") {
        found.push_back(toml_value(option));
      }
    }
    return found;
  };
  const auto defaults = values(Files("")());
  CHECK(values(Files(whole)()) == defaults);
  CHECK(values(Files(uncommented)()) == defaults);

  const auto changed =
      Files("")("-i 'a\"' -i b --diff -o '-F \"x y\"' --split none --run-timeout 1.5");
  CHECK(values(Files(describe_settings(changed))()) == values(changed));
  CHECK(describe_settings(Files("")("-e pw=hunter2")).find("hunter2") == std::string::npos);
}

TEST_CASE("a replay has the same options without the targets, even if the file has changed") {
  const Files files("[ansible]\ncheck = true\nplaybook = 'a.yml'\nextra_vars = 'x=1'\n");
  const auto first =
      files("-w n1 -x n2 -l n1 -t a -e y=2 -f 3 --report r.json -o '-F \"x y\"' -- -v --new 1");
  const auto replay = replay_flags(first);
  sys::write_file(files.root + "/site.toml", "[ansible]\nplaybook = 'b.yml'\nextra_vars = 'x=1'\n");
  ::unsetenv("CLUSHIBLE_CONFIG");

  const auto again = load_replay(replay, parse_command_line({"-t", "b"}));
  CHECK(again.runner.check);
  CHECK(again.runner.playbook == "a.yml");
  CHECK(again.runner.tags == "b");
  CHECK(again.schedule.forks == 3);
  CHECK(again.runner.arguments == first.runner.arguments);
  CHECK(again.connection.ssh_options == first.connection.ssh_options);
  CHECK((again.selection.targets.empty() && again.selection.exclude.empty() &&
         again.runner.limit.empty()));
  CHECK(again.report.files.empty());
}

}  // namespace clushible::config
