#include "clushible/rollout/version.hpp"

#include <doctest/doctest.h>

#include "sample_run.hpp"

namespace clushible::rollout {

TEST_CASE("only options that can change a result change the digest") {
  const auto digest = [](std::vector<std::string> arguments, std::string inventory = "hosts") {
    return options_digest({.project_dir = "/srv",
                           .inventory = {std::move(inventory)},
                           .arguments = std::move(arguments),
                           .forward_env = false});
  };
  const auto plain = digest({"--become", "--extra-vars=a=1", "--extra-vars=a=2"});
  CHECK(plain ==
        digest({"--extra-vars=a=1", "--diff", "--extra-vars=a=2", "--timeout=9", "--become"}));
  CHECK(plain == digest({"--become", "--extra-vars=a=1", "--extra-vars=a=2"}, "/srv/./hosts"));
  CHECK(plain != digest({"--become", "--extra-vars=a=1", "--extra-vars=a=2"}, "staging"));
  CHECK(plain != digest({"--become", "--extra-vars=a=2", "--extra-vars=a=1"}));
  CHECK(digest({}) != digest({"--flag-of-a-newer-ansible"}));
}

TEST_CASE("apply is refused unless the project is as the check saw it") {
  test::Script check(1, {.id = "c1", .check = true});
  CHECK_THROWS_WITH(require_same_project(check.state, {.listing = ""}),
                    doctest::Contains("did not record the project's files"));
  check.add(events::ProjectListed{"v1", "1 a.yml\n2 b.yml\n"});
  CHECK_NOTHROW(require_same_project(check.state, {.listing = "1 a.yml\n2 b.yml\n"}));
  CHECK_THROWS_WITH(require_same_project(check.state, {.listing = "3 a.yml\n4 c.yml\n"}),
                    "the project has changed since check c1: a.yml (edited), b.yml (gone), c.yml "
                    "(new)\nrun the check again, and apply that one");
}

}  // namespace clushible::rollout
