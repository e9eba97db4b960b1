#include "owed_handlers.hpp"

#include <doctest/doctest.h>

namespace clushible::engine {
namespace {

using events::Outcome;
using Names = std::vector<std::string>;

struct ConfigAndRestart : OwedHandlers {
  ConfigAndRestart() {
    add_task({.task = 0, .name = "configure", .notifies = true});
    add_task({.task = 1, .name = "restart", .path = "site.yml:9", .handler = true});
    add_task({.task = 2, .name = "restart", .path = "site.yml:12", .handler = true});
  }

  Names owed_to(events::HostId host) const {
    messages::Grant grant{{host}};
    fill_in(grant);
    Names names;
    for (const auto& entry : grant.owed) names.push_back(entry.second.name);
    return names;
  }
};

}  // namespace

TEST_CASE_FIXTURE(ConfigAndRestart, "a notifying task is owed until it gives a result") {
  start({0, 0});
  CHECK(owed_to(0) == Names{"configure"});
  CHECK(owed_to(1).empty());
  finish({0, 0, Outcome::timed_out});
  CHECK(owed_to(0) == Names{"configure"});
  finish({0, 0, Outcome::ok});
  CHECK(owed_to(0).empty());
}

TEST_CASE_FIXTURE(ConfigAndRestart, "a handler is owed until it has run, even if its line moves") {
  owe(0, 1);
  finish({0, 1, Outcome::unreachable});
  CHECK(owed_to(0) == Names{"restart"});
  finish({0, 2, Outcome::failed});
  CHECK(owed_to(0).empty());
}

}  // namespace clushible::engine
