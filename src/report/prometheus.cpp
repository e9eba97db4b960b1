// Metrics for node_exporter's textfile collector. No label names a host or a run, so the number of
// series does not grow with the fleet or with time.
#include <fmt/core.h>

#include <algorithm>

#include "clushible/base/style.hpp"
#include "clushible/report/formats.hpp"

namespace clushible::report {
namespace {

std::string label_value(std::string_view text) {
  std::string escaped;
  for (const char c : base::one_line(base::abridged(text, 200))) {
    if (c == '\\' || c == '"') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

std::string prometheus(const model::RunState& state, const Context& context) {
  const auto& run = state.run();
  const auto labels =
      fmt::format(R"(cluster="{}",playbook="{}",mode="{}")", label_value(run.cluster),
                  label_value(run.playbook), run.check ? "check" : "apply");
  std::string out;
  const auto describe = [&](std::string_view metric, std::string_view help) {
    out += fmt::format("# HELP clushible_{0} {1}\n# TYPE clushible_{0} gauge\n", metric, help);
  };
  const auto gauge = [&](std::string_view metric, std::string_view help, auto value) {
    describe(metric, help);
    out += fmt::format("clushible_{}{{{}}} {}\n", metric, labels, value);
  };

  describe("hosts", "Targets of the last run by their state.");
  const auto counts = state.counts();
  for (const auto each : model::all_states) {
    out += fmt::format("clushible_hosts{{{},state=\"{}\"}} {}\n", labels, name(each),
                       counts[index(each)]);
  }
  const auto ended = run.unix_ms / 1000 + (run.unix_ms % 1000 + state.elapsed().count()) / 1000;
  gauge("hosts_owing_handlers", "Targets with a handler that was notified but never ran.",
        std::ranges::count_if(state.hosts(), [](auto& host) { return !host.owed.empty(); }));
  gauge("runners_lost", "Runners that were unusable or lost at the end of the last run.",
        std::ranges::count_if(state.runners(), &model::Runner::lost));
  gauge("exit_status", "Exit status of the last run.", state.exit_status());
  gauge("run_duration_seconds", "Duration of the last run.",
        static_cast<double>(state.elapsed().count()) / 1000);
  gauge("last_run_timestamp_seconds", "When the last run ended.", ended);
  gauge("last_success_timestamp_seconds", "When a run last ended with status 0; 0 if none has.",
        state.ended() && state.exit_status() == 0 ? ended
                                                  : context.last_success_ms.value_or(0) / 1000);
  return out;
}

}  // namespace clushible::report
