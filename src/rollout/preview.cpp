// What a run would do, for `lint`, --partition-only and --dry-run.
#include <fmt/core.h>

#include <array>

#include "clushible/base/text.hpp"
#include "clushible/report/table.hpp"
#include "clushible/rollout/preparation.hpp"
#include "clushible/runner/command.hpp"
#include "clushible/schedule/scheduler.hpp"

namespace clushible::rollout {
namespace {

// By `model::HazardKind`.
constexpr std::array consequences{
    "starts when all hosts have finished the one before",
    "is counted over all hosts",
    "is counted over all hosts",
    "is judged over all hosts",
    "runs once, when all batches have arrived",
    "is read when all batches have arrived",
    "is handed to all batches",
    "is looked at when all batches have arrived",
    "keeps the run on runners that share their local files",
    "cannot be shared between batches",
    "is skipped unless localhost is a target",
};

std::string_view meaning_of(schedule::Mode mode) {
  switch (mode) {
    case schedule::Mode::independent:
      return "no host observes another";
    case schedule::Mode::separate:
      return "each batch is a run of its own";
    case schedule::Mode::coordinated:
      return "batches meet at these places";
    case schedule::Mode::lockstep:
      return "batches meet at every task";
    default:
      return "one batch";
  }
}

std::vector<std::string> names_of(const schedule::Job& job,
                                  const std::vector<model::HostId>& hosts) {
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const model::HostId host : hosts) names.push_back(job.targets[host]);
  return names;
}

// A command that repeats an earlier run has variables that whoever looks on has not typed.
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

std::string describe_split(const model::Survey& survey, const schedule::Decision& decision) {
  std::string text;
  for (const model::Hazard& hazard : survey.hazards) {
    const bool is_unheeded =
        decision.mode == schedule::Mode::separate && hazard.kind != model::HazardKind::skipped;
    text +=
        fmt::format("{}: {} {}\n", hazard.where.empty() ? "the project" : hazard.where, hazard.what,
                    is_unheeded ? "holds within each batch only"
                                : consequences.at(static_cast<std::size_t>(hazard.kind)));
  }
  return base::printable(text) + fmt::format("mode: {} ({})\n", schedule::name_of(decision.mode),
                                             meaning_of(decision.mode));
}

std::string describe_batches(const config::Settings& settings, Preparation& preparation,
                             const schedule::Job& job) {
  const auto runners = preparation.fleet().runners(job.options, base::Millis::max());
  std::string text = describe_split(preparation.survey(), job.decision);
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
