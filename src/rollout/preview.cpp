// What a run would do, for --partition-only and --dry-run.
#include <fmt/core.h>

#include "clushible/base/text.hpp"
#include "clushible/report/table.hpp"
#include "clushible/rollout/hazards.hpp"
#include "clushible/rollout/planning.hpp"
#include "clushible/runner/command.hpp"
#include "clushible/schedule/scheduler.hpp"

namespace clushible::rollout {
namespace {

// `retry` and `apply` replay -e values that this user has not typed, and that may be secret.
runner::Options shown_options(const config::Settings& settings) {
  runner::Options options = settings.runner;
  if (settings.line.command.empty()) return options;
  for (std::string& argument : options.arguments) {
    if (argument.starts_with("--extra-vars=")) argument = "--extra-vars=...";
  }
  return options;
}

std::string describe_pass(const config::Settings& settings, const schedule::Job& job,
                          const std::vector<schedule::Runner>& runners) {
  const schedule::Partition plan = schedule::Scheduler(job, runners).preview();
  std::string text;
  for (const std::string& notice : plan.notices) text += base::printable(notice) + '\n';

  std::vector<report::Row> rows{{"BATCH", "RUNNER", "FORKS", "HOSTS", "TARGETS"}};
  const runner::Options shown = shown_options(settings);
  std::string commands;
  for (const schedule::Batch& batch : plan.batches) {
    const auto names = names_of(job, batch.hosts);
    const std::string& runner = runners[batch.runner].name;
    rows.push_back({std::to_string(rows.size()), base::printable(runner),
                    std::to_string(batch.forks), std::to_string(names.size()),
                    base::printable(nodeset::fold(names))});
    commands +=
        fmt::format("{}: {}\n", runner, runner::equivalent_command(shown, names, batch.forks));
  }
  if (!plan.unplaced.empty()) {
    rows.push_back({"-", "none allowed", "-", std::to_string(plan.unplaced.size()),
                    base::printable(nodeset::fold(names_of(job, plan.unplaced)))});
  }
  return text + (settings.partition_only ? report::table(rows) : base::printable(commands));
}

}  // namespace

std::string describe_batches(const config::Settings& settings, Preparation& preparation,
                             const schedule::Job& job) {
  const auto runners = preparation.engine().runners(job.options, base::Millis::max());
  std::string text = describe_split(preparation.survey(), job.decision, settings.verbose > 0);
  text += describe_part(job);
  if (preparation.waves().empty()) return text + describe_pass(settings, job, runners);
  for (const selection::Wave& wave : preparation.waves()) {
    schedule::Job part = job;
    std::erase_if(part.hosts, [&](auto host) { return !wave.hosts.contains(job.targets[host]); });
    if (part.hosts.empty()) continue;
    text += fmt::format("\nwave @{}\n{}", base::printable(wave.group),
                        describe_pass(settings, part, runners));
  }
  return text;
}

}  // namespace clushible::rollout
