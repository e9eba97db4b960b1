#include "clushible/windows/windows.hpp"

#include <doctest/doctest.h>

namespace clushible::windows {
namespace {

std::time_t utc(const char* text) {
  std::tm fields{};
  ::strptime(text, "%F %R", &fields);
  return ::timegm(&fields);
}

std::string state(const std::vector<WindowRule>& rules, const char* time) {
  const auto reason = Windows(rules, utc(time) - 3600).why_closed(utc(time));
  return reason ? reason->substr(reason->find("until")) : "open";
}

}  // namespace

TEST_CASE("without windows, changes are always allowed") {
  CHECK(state({}, "2026-01-05 12:00") == "open");
}

TEST_CASE("a window across midnight belongs to the day on which it opens") {
  const std::vector<WindowRule> nights{{"Mon-Friday", "22:00-06:00", "UTC"}};
  CHECK(state(nights, "2026-01-05 03:00") == "until Mon 2026-01-05 22:00 UTC");
  CHECK(state(nights, "2026-01-05 22:00") == "open");
  CHECK(state(nights, "2026-01-10 05:59") == "open");
  CHECK(state(nights, "2026-01-10 06:00") == "until Mon 2026-01-12 22:00 UTC");
  CHECK(state({{"sat", "23-1", "UTC"}}, "2026-01-11 00:30") == "open");
}

TEST_CASE("days wrap round the week, and any window will do") {
  const std::vector<WindowRule> rules{{"fri-mon", "", "UTC"},
                                      {"wed", "1-2, 9:00 - 9:30", "Asia/Kolkata"}};
  CHECK(state(rules, "2026-01-05 23:59") == "open");
  CHECK(state(rules, "2026-01-06 00:00") == "until Wed 2026-01-07 01:00 IST");
  CHECK(state(rules, "2026-01-07 03:45") == "open");
}

TEST_CASE("windows follow the wall clock through its changes") {
  const std::vector<WindowRule> skipped{{"sun", "02:00-03:00", "America/Denver"}};
  CHECK(state(skipped, "2026-03-08 09:00") == "until Sun 2026-03-15 02:00 MDT");
  CHECK(state({{"sun", "02:30-04:00", "America/Denver"}}, "2026-03-08 09:00") == "open");
  const std::vector<WindowRule> repeated{{"sun", "01:00-01:30", "America/Denver"}};
  CHECK(state(repeated, "2026-11-01 07:15") == "open");
  CHECK(state(repeated, "2026-11-01 07:45") == "until Sun 2026-11-01 01:00 MST");
  CHECK(state(repeated, "2026-11-01 08:15") == "open");
}

TEST_CASE("a window that cannot be understood is refused") {
  CHECK_THROWS_WITH(check({"mon-fry"}), "'fry' is not a day; write days like 'mon-fri,sun'");
  CHECK_THROWS_WITH(check({"", "6-6"}), "'6-6' ends when it starts; a whole day is '00:00-24:00'");
  for (const char* hours :
       {"22:00", "9am-5pm", "25-3", "1:60-3", "1:5-3", "24-3", "1-2-3", "1-2,"}) {
    CHECK_THROWS_WITH(check({"", hours}), doctest::Contains("is not a range of hours"));
  }
  for (const char* zone : {"America/Denvre", "America", "UTC+2", "zone.tab"}) {
    CHECK_THROWS_WITH(check({"", "", zone}), doctest::Contains("write it like 'America/Denver'"));
  }
}

}  // namespace clushible::windows
