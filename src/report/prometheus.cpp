// Metrics for node_exporter's textfile collector. No label names a host or a run, so the number of
// series does not grow with the fleet or with time.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "clushible/base/style.hpp"
#include "clushible/fleet/queries.hpp"
#include "clushible/report/entries.hpp"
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

class Metrics {
 public:
  explicit Metrics(const events::RunStarted& run)
      : labels_(fmt::format(R"(cluster="{}",playbook="{}",mode="{}")", label_value(run.cluster),
                            label_value(run.playbook), run.check ? "check" : "apply")) {}

  void gauge(std::string_view metric, std::string_view help, auto value) {
    describe(metric, help);
    text_ += fmt::format("clushible_{}{{{}}} {}\n", metric, labels_, value);
  }

  void by_state(std::string_view metric, std::string_view help, const events::StateCounts& counts) {
    describe(metric, help);
    for (const auto each : events::all_states) {
      text_ += fmt::format("clushible_{}{{{},state=\"{}\"}} {}\n", metric, labels_, name(each),
                           counts[index(each)]);
    }
  }

  // Holds that are alike in all three labels share a series.
  void holds(const std::vector<events::Hold>& holds) {
    std::map<std::string, std::size_t> counts;
    for (const events::Hold& hold : holds) {
      counts[fmt::format(R"(by="{}",reason="{}",until="{}")", label_value(hold.by),
                         label_value(hold.reason),
                         hold.until_ms == 0 ? "" : utc_time(hold.until_ms))] += hold.hosts.size();
    }
    if (!counts.empty()) describe("hold_hosts", "Hosts that an admin keeps runs off.");
    for (const auto& [labels, count] : counts) {
      text_ += fmt::format("clushible_hold_hosts{{{},{}}} {}\n", labels_, labels, count);
    }
  }

  const std::string& text() const { return text_; }

 private:
  void describe(std::string_view metric, std::string_view help) {
    text_ += fmt::format("# HELP clushible_{0} {1}\n# TYPE clushible_{0} gauge\n", metric, help);
  }

  std::string labels_, text_;
};

void add_fleet_metrics(const fleet::PlaybookRecords& fleet, const std::string& version,
                       Metrics& out) {
  events::StateCounts states{};
  std::int64_t oldest_success_ms = 0;
  for (const auto& [host, record] : fleet.hosts) {
    ++states[index(last_run(record).state)];
    if (record.converged &&
        (oldest_success_ms == 0 || record.converged.unix_ms < oldest_success_ms)) {
      oldest_success_ms = record.converged.unix_ms;
    }
  }
  const auto count = [&](std::string_view metric, std::string_view help, auto test) {
    out.gauge(metric, help, std::ranges::count_if(fleet.hosts, [&](const auto& host) {
                return test(host.second);
              }));
  };
  out.by_state("fleet_hosts", "Hosts of all runs by their last state.", states);
  count("fleet_hosts_drifted", "Hosts with drift that a check found and no run has settled.",
        [](const auto& record) { return !drifted_tasks(record).empty(); });
  count("fleet_hosts_owing_handlers", "Hosts with a handler that no run has made up for.",
        [](const auto& record) { return !owed_handlers(record).empty(); });
  count("fleet_hosts_rebooted", "Hosts seen at another boot than that of their last success.",
        fleet::has_rebooted);
  count("fleet_hosts_never_converged", "Hosts that never succeeded with the whole playbook.",
        [](const auto& record) { return !record.converged; });
  count("fleet_hosts_outdated", "Hosts converged from other project files than the last run's.",
        [&](const auto& record) {
          return record.converged && !version.empty() &&
                 fleet.run_of(record.converged).version.project != version;
        });
  out.gauge("fleet_oldest_success_timestamp_seconds",
            "The earliest of the hosts' last successes; 0 if none has had one.",
            oldest_success_ms / 1000);
}

}  // namespace

std::string prometheus(const state::RunState& state, const Context& context) {
  const auto& run = state.run();
  Metrics out(run);
  out.by_state("hosts", "Targets of the last run by their state.", state.counts());
  const auto ended = run.unix_ms / 1000 + (run.unix_ms % 1000 + state.elapsed().count()) / 1000;
  out.gauge("hosts_owing_handlers", "Targets with a handler that was notified but never ran.",
            std::ranges::count_if(state.hosts(), [](auto& host) { return !host.owed.empty(); }));
  out.gauge("runners_lost", "Runners that were unusable or lost at the end of the last run.",
            std::ranges::count_if(state.runners(), &state::Runner::lost));
  out.gauge("exit_status", "Exit status of the last run.", state.exit_status());
  out.gauge("run_duration_seconds", "Duration of the last run.",
            static_cast<double>(state.elapsed().count()) / 1000);
  out.gauge("last_run_timestamp_seconds", "When the last run ended.", ended);
  out.gauge("last_success_timestamp_seconds", "When a run last ended with status 0; 0 if none has.",
            state.ended() && state.exit_status() == 0 ? ended
                                                      : context.last_success_ms.value_or(0) / 1000);
  out.holds(context.holds);
  if (context.fleet != nullptr) add_fleet_metrics(*context.fleet, state.project().version, out);
  return out.text();
}

}  // namespace clushible::report
