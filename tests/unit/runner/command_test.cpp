#include "clushible/runner/command.hpp"

#include <doctest/doctest.h>

using namespace clushible::runner;

TEST_CASE("no value can pass for a flag") {
  const Options options{.inventory = {"-a"}, .playbook = "-b.yml", .tags = "--list-hosts"};
  CHECK(playbook_arguments(options) ==
        std::vector<std::string>{"./-b.yml", "--inventory=-a", "--tags=--list-hosts"});
}

TEST_CASE("the equivalent command is safe to paste") {
  const Options options{.project_dir = "/a $(b)", .playbook = "site.yml", .check = true};
  CHECK(equivalent_command(options, {"n1", "n2"}, 4) ==
        "cd '/a $(b)' && ansible-playbook site.yml --check --forks=4 --limit=n1,n2");
}
