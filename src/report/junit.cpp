// JUnit XML: a test case for each host, which fails exactly when the host spoils the exit status.
#include <fmt/core.h>

#include <map>

#include "clushible/base/style.hpp"
#include "clushible/report/entries.hpp"
#include "clushible/report/formats.hpp"
#include "markup.hpp"

namespace clushible::report {
namespace {

using events::HostState;

// The element inside the test case; none if it passes.
std::string_view verdict(HostState state, const events::RunStarted& run, bool tolerated) {
  switch (state) {
    case HostState::ok:
      return {};
    case HostState::changed:
      return run.fail_on_change ? "failure" : "";
    case HostState::failed:
      return "failure";
    case HostState::unmatched:
      return "skipped";
    case HostState::locked:
      return run.skip_locked ? "skipped" : "error";
    case HostState::unreachable:
      return tolerated ? "skipped" : "error";
    default:
      return "error";
  }
}

std::string attribute(std::string_view text) {
  return markup_escaped(base::one_line(base::abridged(text, 500)));
}

std::string junit_time(base::Millis time) {
  return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
}

std::string verdict_element(std::string_view element, const state::RunState& state,
                            events::HostId id) {
  const auto& host = state.hosts()[id];
  std::string why = cause(state, id);
  if (state.is_still_owed(host)) {
    why = fmt::format("handler [{}] is still owed", state.tasks()[host.inherited.front()].name);
  } else if (host.state == HostState::changed) {
    why = fmt::format("{} of its tasks reported a change",
                      host.counters.changed + host.earlier_changes);
  }
  std::string message(name(host.state));
  if (const auto task = state.stopped_at(host))
    message += " [" + state.tasks()[*task].label() + "]";
  if (!why.empty()) message += ": " + why;
  if (element == "skipped") return fmt::format(R"(<skipped message="{}"/>)", attribute(message));
  return fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)", element, name(host.state),
                     attribute(message), markup_escaped(base::abridged(why, 4096)));
}

}  // namespace

std::string junit(const state::RunState& state, const Context& /*context*/) {
  const auto& run = state.run();
  const bool tolerated = state.counts()[index(HostState::unreachable)] <= run.tolerated_unreachable;
  const auto suite = attribute(run.playbook);
  std::map<std::string_view, std::size_t> counts;
  std::string cases;
  for (events::HostId id = 0; id < state.hosts().size(); ++id) {
    const auto& host = state.hosts()[id];
    const auto element = state.is_still_owed(host) ? "error" : verdict(host.state, run, tolerated);
    ++counts[element];
    cases += fmt::format(R"(    <testcase classname="{}" name="{}" time="{}")", suite,
                         attribute(state.name(id)), junit_time(host.duration()));
    cases += element.empty() ? "/>\n"
                             : fmt::format(">\n      {}\n    </testcase>\n",
                                           verdict_element(element, state, id));
  }
  const auto totals =
      fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{}")", state.hosts().size(),
                  counts["failure"], counts["error"], junit_time(state.elapsed()));
  auto timestamp = utc_time(run.unix_ms);
  timestamp.pop_back();  // JUnit's schema has no time zones
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="clushible" {0}>
  <testsuite name="{1}" {0} skipped="{2}" timestamp="{3}" hostname="{4}">
    <properties>
      <property name="run" value="{5}"/>
      <property name="exit" value="{6}"/>
    </properties>
{7}  </testsuite>
</testsuites>
)",
                     totals, suite, counts["skipped"], timestamp, attribute(run.controller),
                     attribute(run.id), state.exit_status(), cases);
}

}  // namespace clushible::report
