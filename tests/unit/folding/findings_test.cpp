#include "clushible/folding/findings.hpp"

#include <doctest/doctest.h>

#include "sample_run.hpp"

namespace clushible::folding {

using namespace events;

namespace {

using Texts = std::vector<std::string>;

// What n1, n2, ... said, as `nodeset: text` for each group.
Texts folded(Outcome outcome, std::string Detail::*field, const Texts& said) {
  test::Script run(said.size());
  const auto task = run.task("task");
  for (HostId host = 0; host < said.size(); ++host) {
    Detail detail;
    detail.*field = said[host];
    run.result(host, task, outcome, detail);
  }
  Texts groups;
  for (const auto& [finding, hosts] : run.state.findings().groups()) {
    groups.push_back(run.state.folded(hosts) + ": " + finding->folded.text().*field);
  }
  return groups;
}

Texts errors(const Texts& said) {
  return folded(Outcome::failed, &Detail::message, said);
}

Texts diffs(const Texts& said) {
  return folded(Outcome::changed, &Detail::diff, said);
}

}  // namespace

TEST_CASE("a host's own name folds, and another host's does not") {
  CHECK(errors({"n1 is down", "n2 is down", "n1 is down"}) ==
        Texts{"n[1-2]: <host> is down", "n3: n1 is down"});
  CHECK(diffs({"+server n1", "+server n1", "+server n1"}) == Texts{"n[1-3]: +server n1"});
  CHECK(diffs({"+name n1-ib.site", "+name n2-ib.site"}) == Texts{"n[1-2]: +name <host>-ib.site"});
  CHECK(diffs({"+vpn1", "+vpn2"}).size() == 2);
}

TEST_CASE("the addresses of unreachable hosts fold, and no others") {
  const Texts said{"to host 10.0.0.7 port 22: No route", "to host fd00::8 port 2222: No route",
                   "to host 10.0.0.9 port 22: refused"};
  CHECK(folded(Outcome::unreachable, &Detail::message, said) ==
        Texts{"n[1-2]: to host <address>: No route", "n3: " + said[2]});
  CHECK(errors(said).size() == 3);
  CHECK(diffs({"+server 10.0.0.1", "+server 10.0.0.2"}).size() == 2);
}

TEST_CASE("temporary paths fold") {
  CHECK(diffs({"+++ after: /h/.ansible/tmp/ansible-local-41ab_c/tmp0a1b2c3d/x.j2",
               "+++ after: /h/.ansible/tmp/ansible-local-977zzz/tmpzy_x9w8v/x.j2"}) ==
        Texts{"n[1-2]: +++ after: /h/.ansible/tmp/<tmp>/<tmp>/x.j2"});
  CHECK(errors({"no /t/ansible-tmp-1767323046.12-31-77/source",
                "no /t/ansible-tmp-1767323049.5-40-1234/source"}) ==
        Texts{"n[1-2]: no /t/<tmp>/source"});
  CHECK(diffs({"+dir /tmp/alpha", "+dir /tmp/omega"}).size() == 2);
}

TEST_CASE("readings of a clock fold, and settings that look like times do not") {
  CHECK(diffs({"+# made 2026-01-02 03:04:05", "+# made 2026-01-02 03:04:09"}) ==
        Texts{"n[1-2]: +# made <time>"});
  CHECK(diffs({"+at=2026-01-02T03:04:05.123", "+at=2026-01-02T03:04:07.9"}).size() == 1);
  CHECK(errors({"died at 03:04:05", "died at 03:09:55"}) == Texts{"n[1-2]: died at <time>"});
  CHECK(diffs({"+MaxTime=12:00:00", "+MaxTime=12:30:00"}).size() == 2);
  CHECK(diffs({"+expires=2026-01-02 03:04:05", "+expires=2027-01-02 03:04:05"}).size() == 2);
  CHECK(errors({"mac 00:11:22:33:44:55", "mac 00:11:22:33:44:56"}).size() == 2);
  CHECK(diffs({"+ip 10.0.0.1", "+ip 10.0.0.2"}).size() == 2);
}

TEST_CASE("one warning from many tasks is one finding") {
  test::Script run(2);
  run.result(0, run.task("a"), Outcome::ok, {.warnings = {"old Python"}});
  run.result(1, run.task("b"), Outcome::ok, {.warnings = {"old Python", "old Python"}});
  const auto groups = run.state.findings().groups();
  REQUIRE(groups.size() == 1);
  CHECK(groups[0].hosts == std::vector<HostId>{0, 1});
}

TEST_CASE("endless distinct output is bounded, and displaces no failure") {
  constexpr std::size_t hosts = 12;
  test::Script run(hosts);
  const auto task = run.task("chatter");
  for (HostId host = 0; host + 1 < hosts; ++host) {
    const std::string chatter(Findings::task_budget / 8, static_cast<char>('a' + host));
    run.result(host, task, Outcome::ok, {chatter});
  }
  run.result(hosts - 1, task, Outcome::failed, {"the reason"});
  const auto groups = run.state.findings().groups();
  REQUIRE(groups.size() == 6);
  CHECK(groups[4].finding->folded.text().message == "the reason");
  CHECK(groups[5].finding->omitted);
  CHECK(run.state.folded(groups[5].hosts) == "n[5-11]");
}

}  // namespace clushible::folding
