// Judges what the runners told `clushible doctor`, each by itself and against each other.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "clushible/base/text.hpp"
#include "clushible/cli/diagnosis.hpp"
#include "clushible/nodeset/nodeset.hpp"
#include "clushible/schedule/capacity.hpp"

namespace clushible::cli {
namespace {

using engine::Examined;

// The runners that agree with most others in `key`; of equal camps, that of the first runner.
template <typename Key>
std::vector<const Examined*> majority(const std::vector<const Examined*>& runners, Key key) {
  std::map<decltype(key(*runners[0])), std::vector<const Examined*>> camps;
  for (const Examined* runner : runners) camps[key(*runner)].push_back(runner);
  std::vector<const Examined*> largest;
  for (const Examined* runner : runners) {
    if (const auto& camp = camps[key(*runner)]; camp.size() > largest.size()) largest = camp;
  }
  return largest;
}

std::string folded_names(const std::vector<const Examined*>& runners) {
  std::vector<std::string> names;
  names.reserve(runners.size());
  for (const Examined* runner : runners) names.push_back(runner->name);
  return nodeset::fold(names);
}

bool has_read_project(const Examined& runner) {
  return runner.ansible.mode != model::RunnerMode::basic;
}

void judge_start(const Examined& runner, Diagnosis& diagnosis) {
  if (!runner.logged_in) {
    const bool has_mend = runner.obstacle.find("; ") != std::string::npos;
    diagnosis.add(Grade::problem, "login",
                  runner.obstacle + (has_mend ? "" : "; bring it up, or take it out of runners"),
                  runner.name);
    return;
  }
  diagnosis.add(Grade::ok, "login", "reached, and the launcher starts", runner.name);
  if (!runner.playbook_error.empty()) {
    diagnosis.add(Grade::problem, "playbook",
                  "Ansible cannot load it; mend this, or check --playbook and --project-dir:\n" +
                      runner.playbook_error,
                  runner.name);
  }
  if (!runner.obstacle.empty()) {
    diagnosis.add(Grade::problem, "runner", runner.obstacle, runner.name);
  }
}

void judge_versions(const std::vector<const Examined*>& runners, Diagnosis& diagnosis) {
  const auto release = [](const Examined& runner) {
    return model::release_of(runner.ansible.version);
  };
  const auto usual = majority(runners, release);
  for (const Examined* runner : runners) {
    const model::Ansible& ansible = runner->ansible;
    const auto name =
        fmt::format("ansible-core {} in the {} mode", ansible.version,
                    model::runner_mode_names.at(static_cast<std::size_t>(ansible.mode)));
    const bool is_usual = release(*runner) == release(*usual[0]);
    if (!is_usual) {
      diagnosis.add(Grade::problem, "ansible",
                    fmt::format("ansible-core {}, but {} on {}; install one release on all runners",
                                ansible.version, release(*usual[0]), folded_names(usual)),
                    runner->name);
    }
    if (ansible.mode == model::RunnerMode::full) {
      diagnosis.add(Grade::ok, "ansible", name, runner->name);
      continue;
    }
    const auto* const loss = ansible.mode == model::RunnerMode::basic
                                 ? "runs are one batch, and the project and vaults go unchecked"
                                 : "runs are slower";
    diagnosis.add(Grade::warning, "ansible",
                  fmt::format("{}, since {}; {}. Install a tested release, or a newer clushible",
                              name, ansible.reason, loss),
                  runner->name);
  }
}

void judge_views(const std::vector<const Examined*>& runners, Diagnosis& diagnosis) {
  const auto digests = [](const Examined& runner) { return runner.examination->digests; };
  const auto usual = majority(runners, digests);
  for (const Examined* runner : runners) {
    const model::Examination& found = *runner->examination;
    std::vector<std::pair<std::string, std::string>> odd;
    std::ranges::set_symmetric_difference(found.digests, usual[0]->examination->digests,
                                          std::back_inserter(odd));
    std::vector<std::string> paths;
    for (const auto& [path, digest] : odd) {
      if (paths.empty() || paths.back() != path) paths.push_back(path);
    }
    if (!found.unreadable.empty()) {
      diagnosis.add(Grade::problem, "project",
                    fmt::format("cannot read {}; check the modes, and root_squash on NFS",
                                base::some_of(found.unreadable)),
                    runner->name);
    } else if (!paths.empty()) {
      diagnosis.add(Grade::problem, "project",
                    fmt::format("differs from {} in {}; mount one copy on all runners, or use "
                                "--transport git",
                                folded_names(usual), base::some_of(paths)),
                    runner->name);
    } else {
      diagnosis.add(Grade::ok, "project", runners.size() > 1 ? "readable and alike" : "readable",
                    runner->name);
    }
  }
}

void judge_vaults(const Examined& runner, Diagnosis& diagnosis) {
  const auto& opened = runner.examination->opened_vaults;
  const auto& closed = runner.examination->closed_vaults;
  if (closed.empty()) {
    diagnosis.add(Grade::ok, "vault",
                  opened.empty() ? "nothing is encrypted"
                                 : "decrypts " + base::counted(opened.size(), "file"),
                  runner.name);
    return;
  }
  // A project can hold the vaults of other clusters too.
  diagnosis.add(opened.empty() ? Grade::problem : Grade::warning, "vault",
                fmt::format("cannot decrypt {}; give the right password with "
                            "--vault-password-file or --ask-vault-pass",
                            base::some_of(closed)),
                runner.name);
}

void judge_capacity(const Examined& runner, const schedule::Options& options,
                    Diagnosis& diagnosis) {
  model::Probe probe = *runner.probe;
  const auto site_forks = runner.examination ? runner.examination->forks : 0;
  const auto capacity = schedule::capacity_of(runner.name, probe, options, site_forks);
  probe.cores = 4096;  // so that only memory and descriptors count
  const auto most = schedule::capacity_of(runner.name, probe, {}, 0).forks;
  const auto text =
      fmt::format("{} and {} GiB free for {} at a time", base::counted(capacity.cores, "core"),
                  probe.memory >> 30, base::counted(capacity.forks, "host"));
  if (capacity.forks <= most) {
    diagnosis.add(Grade::ok, "capacity", text, runner.name);
  } else {
    diagnosis.add(Grade::warning, "capacity",
                  text + ", more than its memory or descriptors allow; lower forks, or set it to 0",
                  runner.name);
  }
}

// Some nodes of a cluster are always down. That is a problem only if it points at the runner.
void judge_pings(const Examined& runner, const std::set<std::string>& alive, Diagnosis& diagnosis) {
  const auto& pings = runner.examination->pings;
  std::vector<std::string> reached;
  for (const auto& [host, ping] : pings) {
    if (ping.outcome == "ok") reached.push_back(host);
  }
  if (!reached.empty()) {
    diagnosis.add(Grade::ok, "targets", "pinged " + nodeset::fold(reached), runner.name);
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
    const auto& [grade, mend, message] = miss;
    diagnosis.add(grade, "targets",
                  fmt::format("cannot ping {}; {}:\n{}", nodeset::fold(hosts), mend, message),
                  runner.name);
  }
}

}  // namespace

void judge_runners(const engine::Checkup& checkup, const schedule::Options& options,
                   Diagnosis& diagnosis) {
  std::vector<const Examined*> with_ansible, with_playbook;
  std::set<std::string> alive;
  for (const Examined& runner : checkup.runners) {
    judge_start(runner, diagnosis);
    if (!runner.ansible.version.empty()) with_ansible.push_back(&runner);
    if (!runner.examination) continue;
    if (runner.playbook_error.empty() && has_read_project(runner)) with_playbook.push_back(&runner);
    for (const auto& [host, ping] : runner.examination->pings) {
      if (ping.outcome == "ok") alive.insert(host);
    }
  }
  judge_versions(with_ansible, diagnosis);
  for (const std::string& warning : checkup.warnings) {
    diagnosis.add(Grade::warning, "ansible", warning);
  }
  judge_views(with_playbook, diagnosis);
  for (const Examined& runner : checkup.runners) {
    if (runner.probe) judge_capacity(runner, options, diagnosis);
    if (!runner.examination) continue;
    if (has_read_project(runner)) judge_vaults(runner, diagnosis);
    judge_pings(runner, alive, diagnosis);
  }
}

}  // namespace clushible::cli
