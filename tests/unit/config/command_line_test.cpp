#include "clushible/config/command_line.hpp"

#include <doctest/doctest.h>

#include <set>

#include "clushible/base/decode.hpp"
#include "clushible/config/flag_warnings.hpp"
#include "clushible/config/load.hpp"
#include "clushible/config/table.hpp"

namespace clushible::config {
namespace {

using Words = std::vector<std::string>;

Settings flags(std::string_view line) {
  return load_flags(parse_command_line(
      base::shell_split(line), {"nodeset", "retry", "show", "runs", "lint", "init", "config"}));
}

}  // namespace

TEST_CASE("values stay whole") {
  const auto settings = flags(R"(-w '[1,2]' -wn[1,2] -e '["x", "y"]' --become -- -e '[1,2]')");
  CHECK(settings.selection.targets == Words{"[1,2]", "n[1,2]"});
  CHECK(settings.runner.arguments ==
        Words{R"(--extra-vars=["x", "y"])", "--become", "--extra-vars=[1,2]"});
}

TEST_CASE("no spelling of a limit reaches Ansible") {
  for (const auto* line : {"-l x", "-lx", "-l=x", "--limit x", "--limit=x", "--lim x", "-Dl x",
                           "-- -l x", "-- --limi=x", "-- -bvlx", "-- --new -l x", "-l y -- -l x"}) {
    CAPTURE(line);
    const auto runner = flags(line).runner;
    CHECK(runner.limit == "x");
    for (const auto& word : runner.arguments) CHECK(word.find('x') == std::string::npos);
  }
  CHECK(flags("--extra-vars=-lx").runner.arguments == Words{"--extra-vars=-lx"});
  CHECK_THROWS_WITH(flags("-- -Zlx"), "unknown option '-Zlx'; see 'clushible --help-all'");
  CHECK_THROWS_WITH(flags("-- -l ''"), "the value of -l is empty");
  CHECK_THROWS_WITH(flags("-l ,"),
                    "-l: ',' names no host, and Ansible would take it for all of them");
}

TEST_CASE("after -- the flags are Ansible's") {
  const auto settings = flags("-vb -t a -- -Cbv -c local -f 7 -i one -i two --tag b -JKk --new 1");
  CHECK(settings.verbose == 1);
  CHECK(settings.runner.check);
  CHECK(settings.schedule.forks == 7);
  CHECK(settings.runner.inventory == Words{"one", "two"});
  CHECK(settings.runner.tags == "a,b");
  CHECK((settings.runner.ask_vault_pass && settings.runner.ask_become_pass &&
         settings.runner.ask_pass));
  CHECK(settings.runner.arguments ==
        Words{"--become", "--verbose", "--connection=local", "--new", "1"});
}

TEST_CASE("a mistake is named with its fix") {
  CHECK_THROWS_WITH(flags("--frks 3"), "unknown option '--frks'; did you mean '--forks'?");
  CHECK_THROWS_WITH(flags("--tags --check"), "--tags needs a value: --tags TAGS");
  CHECK_THROWS_WITH(flags("-w ''"), "the value of -w is empty");
  CHECK_THROWS_WITH(flags("--check=no"), "--check takes no value");
  CHECK_THROWS_WITH(flags("-f 3x"), "-f: expected a whole number from 0 to 1000000000, not '3x'");
  CHECK_THROWS_WITH(flags("--ssh rsh"), "--ssh: expected one of auto, libssh2, openssh, not 'rsh'");
  CHECK_THROWS_WITH(flags("--max-failures 101%"), doctest::Contains("a percentage such as 10%"));
  CHECK_THROWS_WITH(flags("--task-timeout nan"), doctest::Contains("expected seconds"));
  CHECK_THROWS_WITH(flags("-- --ste"),
                    doctest::Contains("--step is not supported: batches cannot"));
  CHECK_THROWS_WITH(flags("-- --fo 3"),
                    "'--fo' could be --force-handlers or --forks; spell it out");
}

TEST_CASE("values are converted") {
  const auto settings = flags(
      "--run-timeout 2h --task-timeout 0.5 --max-failures 10% --no-accelerate "
      "-o '-F \"a b\"' -o -oPort=22 --project-dir /a/./b/");
  CHECK(settings.engine.run_timeout == base::Millis(7'200'000));
  CHECK(settings.runner.task_timeout == base::Millis(500));
  CHECK(settings.schedule.max_failures == schedule::Share{10, true});
  CHECK_FALSE(settings.runner.accelerate);
  CHECK(settings.connection.ssh_options == Words{"-F", "a b", "-oPort=22"});
  CHECK(settings.runner.project_dir == "/a/b");
}

TEST_CASE("a command's own flags hide the shared ones") {
  const auto settings = flags("-c /site.toml nodeset -c n1 n2");
  CHECK(settings.config_file == "/site.toml");
  CHECK(settings.nodeset.count);
  CHECK(settings.line.operands == Words{"n1", "n2"});
}

TEST_CASE("an abbreviation must fit one flag, or one of the Python clushible's") {
  CHECK(flags("--r a --for 3 --l INFO").selection.runners == Words{"a"});
  CHECK(flags("--s a").runner.skip_tags == "a");
  CHECK(flags("--dr").dry_run);
  CHECK(flags("--h").help);
  CHECK(flags("--co /x").config_file == "/x");
  CHECK(flags("--state-d /x").journal.state_dir == "/x");
  CHECK_THROWS_WITH(flags("--wa x"), "'--wa' could be --wait-for-hosts or --waves; spell it out");
  CHECK_THROWS_WITH(flags("retry --stat /x"),
                    "'--stat' could be --state or --state-dir; spell it out");
}

TEST_CASE("the flag of one command is no abbreviation in another") {
  CHECK(flags("retry --state /x").view.states == Words{"/x"});
  for (const auto* line : {"runs --state failed", "--state failed retry"}) {
    CHECK_THROWS_WITH(flags(line),
                      "'--state' is an option only after the command retry or show or hosts");
  }
}

TEST_CASE("a flag that a command does not heed gets a warning") {
  const auto warnings = [](std::string_view line) { return flag_warnings(flags(line).line); };
  CHECK(warnings("show --user root --report x.json") ==
        Words{"--user has no effect on 'clushible show'"});
  CHECK(warnings("runs --report a.json --report b.json -C -- --new=secret") ==
        Words{"--report has no effect on 'clushible runs'",
              "-C (--check) has no effect on 'clushible runs'",
              "--new has no effect on 'clushible runs'"});
  CHECK(warnings("--list-tasks --list-tags --report x.json -t a --runners b") ==
        Words{"--report has no effect with --list-tasks"});
  CHECK(warnings("-m ping --tags a --report x.json") == Words{"--tags has no effect with -m"});
  for (const auto* line :
       {"lint --dry-run", "init -e a=1", "config --events x", "nodeset --runners a"}) {
    CAPTURE(line);
    CHECK(warnings(line).size() == 1);
  }
  for (const auto* line :
       {"-w n1 --report x.json -- --new", "retry --forks 3", "lint -i hosts -t a",
        "init --runners a -c x", "config --forks 3", "nodeset -f -a -s x --inventory y",
        "runs --state-dir failed --color never -v --cluster a"}) {
    CAPTURE(line);
    CHECK(warnings(line).empty());
  }
}

TEST_CASE("a flag that Ansible reads differently gets a note") {
  CHECK(flag_note(flags("-vb")) ==
        "-b is --collate here, as in clush; for privilege escalation, give --become");
  for (const auto* line : {"--collate", "-b --become", "-- -b", "show -b", "-qb"}) {
    CAPTURE(line);
    CHECK_FALSE(flag_note(flags(line)));
  }
}

TEST_CASE("the shown command leaves out variables") {
  auto line = flags("-w n[1-2] -e pw=1 --extra=pw=2 site.yml -- -bepw=3 --new").line;
  take_playbook(line);
  CHECK(display_command(line) ==
        "clushible -w 'n[1-2]' -e ... --extra ... --become -e ... site.yml -- --new");
}

TEST_CASE("no two entries of the table share a flag or a key") {
  Settings settings;
  std::set<std::string> seen;
  for (const auto& option : option_table(settings)) {
    CAPTURE(option.usage);
    for (const auto& name : option.flags()) {
      CHECK(seen.insert(std::string(option.command) + name).second);
    }
    if (!option.keys.empty()) CHECK(seen.emplace(option.key()).second);
    CHECK(option.field.takes_argument() != option.argument().empty());
  }
}

}  // namespace clushible::config
