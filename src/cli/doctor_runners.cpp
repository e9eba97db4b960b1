// Turns the runners' results into the lines of `clushible doctor`, and compares the runners.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "clushible/base/text.hpp"
#include "clushible/cli/doctor_report.hpp"
#include "clushible/nodeset/nodeset.hpp"
#include "clushible/schedule/capacity.hpp"

namespace clushible::cli {
namespace {

using engine::CheckedRunner;

// The largest set of runners with equal `key`. In a tie, the set with the earliest runner.
template <typename Key>
std::vector<const CheckedRunner*> majority(const std::vector<const CheckedRunner*>& runners,
                                           Key key) {
  std::map<decltype(key(*runners[0])), std::vector<const CheckedRunner*>> groups;
  for (const CheckedRunner* runner : runners) groups[key(*runner)].push_back(runner);
  std::vector<const CheckedRunner*> largest;
  for (const CheckedRunner* runner : runners) {
    if (const auto& group = groups[key(*runner)]; group.size() > largest.size()) largest = group;
  }
  return largest;
}

std::string folded_names(const std::vector<const CheckedRunner*>& runners) {
  std::vector<std::string> names;
  names.reserve(runners.size());
  for (const CheckedRunner* runner : runners) names.push_back(runner->name);
  return nodeset::fold(names);
}

bool has_read_project(const CheckedRunner& runner) {
  return runner.ansible.mode != messages::RunnerMode::basic;
}

void report_start(const CheckedRunner& runner, DoctorReport& report) {
  if (!runner.logged_in) {
    const bool has_fix = runner.obstacle.find("; ") != std::string::npos;
    report.add(Grade::problem, "login",
               runner.obstacle + (has_fix ? "" : "; bring it up, or take it out of runners"),
               runner.name);
    return;
  }
  report.add(Grade::ok, "login", "reached, and the launcher starts", runner.name);
  if (!runner.playbook_error.empty()) {
    report.add(Grade::problem, "playbook",
               "Ansible cannot load it; fix this, or check --playbook and --project-dir:\n" +
                   runner.playbook_error,
               runner.name);
  }
  if (!runner.obstacle.empty()) {
    report.add(Grade::problem, "runner", runner.obstacle, runner.name);
  }
}

void report_versions(const std::vector<const CheckedRunner*>& runners, DoctorReport& report) {
  const auto release = [](const CheckedRunner& runner) {
    return messages::release_of(runner.ansible.version);
  };
  const auto usual = majority(runners, release);
  for (const CheckedRunner* runner : runners) {
    const messages::Ansible& ansible = runner->ansible;
    const auto name =
        fmt::format("ansible-core {} in the {} mode", ansible.version,
                    messages::runner_mode_names.at(static_cast<std::size_t>(ansible.mode)));
    const bool is_usual = release(*runner) == release(*usual[0]);
    if (!is_usual) {
      report.add(Grade::problem, "ansible",
                 fmt::format("ansible-core {}, but {} on {}; install one release on all runners",
                             ansible.version, release(*usual[0]), folded_names(usual)),
                 runner->name);
    }
    if (ansible.mode == messages::RunnerMode::full) {
      report.add(Grade::ok, "ansible",
                 ansible.reason.empty() ? name : fmt::format("{}, since {}", name, ansible.reason),
                 runner->name);
      continue;
    }
    const auto* const loss = ansible.mode == messages::RunnerMode::basic
                                 ? "runs are one batch, and the project and vaults go unchecked"
                                 : "runs are slower";
    report.add(Grade::warning, "ansible",
               fmt::format("{}, since {}; {}. Install a tested release, or a newer clushible", name,
                           ansible.reason, loss),
               runner->name);
  }
}

void report_project_files(const std::vector<const CheckedRunner*>& runners, DoctorReport& report) {
  const auto digests = [](const CheckedRunner& runner) { return runner.checks->digests; };
  const auto usual = majority(runners, digests);
  for (const CheckedRunner* runner : runners) {
    const messages::DoctorChecks& found = *runner->checks;
    std::vector<std::pair<std::string, std::string>> odd;
    std::ranges::set_symmetric_difference(found.digests, usual[0]->checks->digests,
                                          std::back_inserter(odd));
    std::vector<std::string> paths;
    for (const auto& [path, digest] : odd) {
      if (paths.empty() || paths.back() != path) paths.push_back(path);
    }
    if (!found.unreadable.empty()) {
      report.add(Grade::problem, "project",
                 fmt::format("cannot read {}; check the modes, and root_squash on NFS",
                             base::some_of(found.unreadable)),
                 runner->name);
    } else if (!paths.empty()) {
      report.add(Grade::problem, "project",
                 fmt::format("differs from {} in {}; mount one copy on all runners, or use "
                             "--transport git",
                             folded_names(usual), base::some_of(paths)),
                 runner->name);
    } else {
      report.add(Grade::ok, "project", runners.size() > 1 ? "readable and alike" : "readable",
                 runner->name);
    }
  }
}

void report_vaults(const CheckedRunner& runner, DoctorReport& report) {
  const auto& opened = runner.checks->opened_vaults;
  const auto& closed = runner.checks->closed_vaults;
  if (closed.empty()) {
    report.add(Grade::ok, "vault",
               opened.empty() ? "nothing is encrypted"
                              : "decrypts " + base::counted(opened.size(), "file"),
               runner.name);
    return;
  }
  // A project can hold the vaults of other clusters too.
  report.add(opened.empty() ? Grade::problem : Grade::warning, "vault",
             fmt::format("cannot decrypt {}; give the right password with "
                         "--vault-password-file or --ask-vault-pass",
                         base::some_of(closed)),
             runner.name);
}

void report_capacity(const CheckedRunner& runner, const schedule::Options& options,
                     DoctorReport& report) {
  messages::Probe probe = *runner.probe;
  const auto site_forks = runner.checks ? runner.checks->forks : 0;
  const auto capacity = schedule::capacity_of(runner.name, probe, options, site_forks);
  probe.cores = 4096;  // so that only memory and descriptors count
  const auto most = schedule::capacity_of(runner.name, probe, {}, 0).forks;
  const auto text =
      fmt::format("{} and {} GiB free for {} at a time", base::counted(capacity.cores, "core"),
                  probe.memory >> 30, base::counted(capacity.forks, "host"));
  if (capacity.forks <= most) {
    report.add(Grade::ok, "capacity", text, runner.name);
  } else {
    report.add(Grade::warning, "capacity",
               text + ", more than its memory or descriptors allow; lower forks, or set it to 0",
               runner.name);
  }
}

// Some nodes of a cluster are always down. That is a problem only if it points at the runner.
void report_pings(const CheckedRunner& runner, const std::set<std::string>& alive,
                  DoctorReport& report) {
  const auto& pings = runner.checks->pings;
  std::vector<std::string> reached;
  for (const auto& [host, ping] : pings) {
    if (ping.outcome == "ok") reached.push_back(host);
  }
  if (!reached.empty()) {
    report.add(Grade::ok, "targets", "pinged " + nodeset::fold(reached), runner.name);
  }
  std::map<std::tuple<Grade, std::string, std::string>, std::vector<std::string>> misses;
  for (const auto& [host, ping] : pings) {
    if (ping.outcome == "ok") continue;
    if (ping.outcome == "failed") {
      misses[{Grade::problem, "check the inventory's variables, Python and become", ping.message}]
          .push_back(host);
    } else if (reached.empty() || alive.contains(host)) {
      misses[{Grade::problem, "make ssh from this runner work, or add a [[placement]] rule",
              ping.message}]
          .push_back(host);
    } else {
      misses[{Grade::warning, "bring it up, or leave it out with -x", ping.message}].push_back(
          host);
    }
  }
  for (const auto& [miss, hosts] : misses) {
    const auto& [grade, fix, message] = miss;
    report.add(grade, "targets",
               fmt::format("cannot ping {}; {}:\n{}", nodeset::fold(hosts), fix, message),
               runner.name);
  }
}

}  // namespace

void report_runners(const engine::DoctorResults& results, const schedule::Options& options,
                    DoctorReport& report) {
  std::vector<const CheckedRunner*> with_ansible, with_playbook;
  std::set<std::string> alive;
  for (const CheckedRunner& runner : results.runners) {
    report_start(runner, report);
    if (!runner.ansible.version.empty()) with_ansible.push_back(&runner);
    if (!runner.checks) continue;
    if (runner.playbook_error.empty() && has_read_project(runner)) with_playbook.push_back(&runner);
    for (const auto& [host, ping] : runner.checks->pings) {
      if (ping.outcome == "ok") alive.insert(host);
    }
  }
  report_versions(with_ansible, report);
  for (const std::string& warning : results.warnings) {
    report.add(Grade::warning, "ansible", warning);
  }
  report_project_files(with_playbook, report);
  for (const CheckedRunner& runner : results.runners) {
    if (runner.probe) report_capacity(runner, options, report);
    if (!runner.checks) continue;
    if (has_read_project(runner)) report_vaults(runner, report);
    report_pings(runner, alive, report);
  }
}

}  // namespace clushible::cli
