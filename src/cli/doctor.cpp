// Checks all that a run needs, and goes on after each fault, so that one call lists them all. It
// changes nothing: a few targets get Ansible's `ping`, and no run is recorded.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/cli/doctor_report.hpp"
#include "clushible/config/load.hpp"
#include "clushible/journal/store.hpp"
#include "clushible/placement/placement.hpp"
#include "clushible/report/formats.hpp"
#include "clushible/rollout/reporting.hpp"
#include "clushible/rollout/runners.hpp"
#include "clushible/rollout/transport.hpp"
#include "clushible/selection/select.hpp"
#include "clushible/sys/console.hpp"
#include "clushible/sys/descriptor.hpp"
#include "clushible/sys/mounts.hpp"
#include "clushible/windows/windows.hpp"

namespace clushible::cli {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t sample_size = 3;
// Runners share a sample, which tells a dead target from a runner without a route to it. More
// logins at once than this would exceed the target's MaxStartups.
constexpr std::size_t runners_per_sample = 8;

// Whether it could be written, or made.
bool is_writable(std::filesystem::path path) {
  std::error_code ignored;
  while (!exists(path, ignored) && path.has_relative_path()) path = path.parent_path();
  return ::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0;
}

// What is wrong with the mount of a state directory that can be written; empty if nothing is.
std::string fault_of_mount(std::filesystem::path state) {
  if (const std::string why = sys::why_locks_are_local(state); !why.empty()) {
    return fmt::format("{}, so locks there do not hold between machines; mount it without that",
                       why);
  }
  std::error_code ignored;
  while (!exists(state, ignored) && state.has_relative_path()) state = state.parent_path();
  std::string sample = state / ".clushible-doctor-XXXXXX";
  if (!sys::Descriptor(::mkstemp(sample.data()))) return {};
  const bool is_ours = journal::trusted(sample);
  ::unlink(sample.c_str());
  if (is_ours) return {};
  return fmt::format(
      "files made in '{}' get another owner, as under NFS's root_squash, so `show` and `retry` do "
      "not take its runs for yours; export it with no_root_squash",
      state.string());
}

void check_config(const config::Settings& settings, DoctorReport& report) {
  std::error_code ignored;
  const std::filesystem::path here = "clushible.toml";  // where `init` writes
  if (!settings.config_file.empty()) report.add(Grade::ok, "config", settings.config_file);
  if (exists(here, ignored) && !equivalent(here, settings.config_file, ignored) &&
      !equivalent(here, config::user_config_path(), ignored)) {
    report.add(Grade::warning, "config",
               "./clushible.toml is not read; give -c clushible.toml, or install it as "
               "/etc/clushible.toml");
  } else if (settings.config_file.empty()) {
    report.add(Grade::ok, "config", "no site file; 'clushible init' writes one");
  }
  if (!settings.selection.names_targets()) {
    report.add(Grade::ok, "config", std::string(no_targets_advice));
  }
  for (const auto& window : settings.windows.rules) {
    report.attempt(Grade::problem, "config", [&] { windows::check(window); });
  }
  for (const auto& file : settings.report.files) {
    report.attempt(Grade::problem, "config", [&] { report::check_file(file); });
  }
  if (const auto& log = settings.logging.file; !log.empty() && !is_writable(log)) {
    report.add(Grade::warning, "config",
               fmt::format("cannot write the log '{}'; change file under [logging]", log));
  }
  if (settings.selection.valid_targets.empty() || settings.selection.disable_validation) {
    report.add(Grade::warning, "config",
               fmt::format("valid_targets is {}, so the inventory is the only guard; set it "
                           "under [clushible]",
                           settings.selection.disable_validation ? "disabled" : "not set"));
  }
  if (settings.runner.playbook.empty()) {
    report.add(Grade::warning, "playbook",
               "none is named, so none is checked; set playbook under [ansible]");
  }
  const auto state = journal::state_directory(settings.journal);
  if ((is_directory(state, ignored) || !exists(state, ignored)) && is_writable(state / "runs")) {
    const std::string fault = fault_of_mount(state);
    report.add(fault.empty() ? Grade::ok : Grade::problem, "state",
               fault.empty() ? state.string() : fault + ", or set --state-dir");
    if (journal::misses_system_directory(settings.journal)) {
      report.add(
          Grade::warning, "state",
          fmt::format("you cannot write in '{}', so your runs do not see the locks, holds and "
                      "records of cron's, and wait for them only on each node; use sudo, "
                      "or give that directory to a group of yours",
                      journal::system_state_directory));
    }
  } else {
    report.add(Grade::problem, "state",
               fmt::format("cannot write in '{}', so there are no locks, history or retry; "
                           "fix its owner and mode, or set --state-dir",
                           state.string()));
  }
}

// Only the default source must work: a site's files may name sources that it does not use.
void check_groups(const config::Settings& settings, DoctorReport& report) {
  report.attempt(Grade::problem, "groups", [&] {
    const groups::Site site = groups::read_site(settings.groups);
    for (const auto& warning : site.warnings) report.add(Grade::warning, "groups", warning);
    if (site.sources.empty()) {
      report.add(Grade::ok, "groups", "no ClusterShell source, so @NAME is the inventory's");
    }
    for (const auto& source : site.sources) {
      const auto grade = source.first == site.default_source ? Grade::problem : Grade::warning;
      report.attempt(grade, "groups", [&] {
        const auto groups = base::counted(source.second->list().size(), "group");
        report.add(Grade::ok, "groups", fmt::format("{} has {}", source.first, groups));
      });
    }
  });
}

// Without targets, every host that a run would be allowed to name.
config::Settings with_targets(config::Settings settings, const messages::Inventory& inventory) {
  config::Selection& selection = settings.selection;
  if (selection.names_targets()) return settings;
  if (inventory.hosts.empty()) {
    throw base::Error("the inventory is empty; check -i and ansible.cfg");
  }
  selection.targets = {"@inventory:all"};
  for (const auto& valid : selection.valid_targets) {
    auto resolver = selection::make_resolver(settings, false);
    resolver.add("inventory",
                 selection::inventory_source([&]() -> const auto& { return inventory; }));
    const auto outside = nodeset::NodeSet(inventory.hosts) - nodeset::parse(valid, resolver);
    if (!outside.empty()) selection.exclude.push_back(nodeset::fold(outside));
  }
  std::ranges::copy(selection.protected_hosts, std::back_inserter(selection.exclude));
  return settings;
}

// Spread evenly over the targets that the runner may serve.
Names sample_for(const std::string& runner, std::size_t offset, const Names& targets,
                 const std::vector<schedule::Placement>& placement) {
  Names barred;
  for (const auto& rule : placement) {
    if (std::ranges::count(rule.allowed, runner) == 0) {
      barred.insert(barred.end(), rule.targets.begin(), rule.targets.end());
    }
  }
  const Names fewer =
      barred.empty() ? Names{} : (nodeset::NodeSet(targets) - nodeset::NodeSet(barred)).members();
  const Names& open = barred.empty() ? targets : fewer;
  Names sample;
  for (std::size_t i = 0, size = std::min(sample_size, open.size()); i < size; ++i) {
    sample.push_back(open[(offset + i * open.size() / size) % open.size()]);
  }
  return sample;
}

void check_runners(const config::Settings& settings, DoctorReport& report) {
  rollout::Delivery delivery{settings.runner};
  report.attempt(Grade::problem, "project", [&] { delivery = rollout::deliver(settings); });
  for (const auto& warning : delivery.warnings) report.add(Grade::warning, "project", warning);
  const rollout::Runners reach(settings);
  const Names& runners = reach.names();
  schedule::Options options = settings.schedule;
  const Names names = runners.empty() ? Names{"localhost"} : runners;
  const auto choose = [&](const messages::Inventory& inventory) {
    std::vector<Names> samples(names.size());
    report.attempt(Grade::problem, "targets", [&] {
      const config::Settings targeted = with_targets(settings, inventory);
      selection::Selector selector(targeted);
      const Names targets = selector.targets([&]() -> const auto& { return inventory; });
      report.add(Grade::ok, "targets",
                 fmt::format("{} of {} in the inventory", targets.size(),
                             base::counted(inventory.hosts.size(), "host")));
      report.attempt(Grade::problem, "placement", [&] {
        options.runner_forks =
            placement::resolve_runner_forks(settings.placement, selector.groups());
        options.placement =
            placement::resolve_placement(settings.placement, nodeset::NodeSet(targets),
                                         nodeset::NodeSet(runners), selector.groups());
      });
      for (std::size_t i = 0; i < names.size(); ++i) {
        samples[i] = sample_for(names[i], i / runners_per_sample, targets, options.placement);
      }
    });
    return samples;
  };
  const auto inform = [&](std::string_view text) {
    if (settings.verbose > 0) sys::say(text);
  };
  const engine::Setup setup{runners, reach.connection(), delivery.options, settings.engine,
                            std::chrono::steady_clock::now()};
  const engine::DoctorResults results = engine::run_doctor_checks(setup, inform, choose);
  report_runners(results, options, report);

  for (const auto& rule : options.placement) {
    if (!(nodeset::NodeSet(rule.allowed) & nodeset::NodeSet(names)).empty()) continue;
    report.add(Grade::problem, "placement",
               fmt::format("no runner may serve {}; add one of {} to runners",
                           nodeset::fold(rule.targets), nodeset::fold(rule.allowed)));
  }
}

}  // namespace

int run_doctor(const config::Settings& settings) {
  DoctorReport report;
  check_config(settings, report);
  check_groups(settings, report);
  report.attempt(Grade::problem, "runners", [&] { check_runners(settings, report); });
  sys::print(report.text(rollout::paint_for(settings, STDOUT_FILENO)));
  return report.count(Grade::problem) == 0 ? 0 : 1;
}

}  // namespace clushible::cli
