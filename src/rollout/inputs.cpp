#include "clushible/rollout/inputs.hpp"

#include "clushible/base/clock.hpp"

namespace clushible::rollout {

void Inputs::begin(const schedule::Job& job, const TargetFilter& filter) {
  filter_ = &filter;
  targets_ = job.targets;
  is_tied_ = job.plan.reads_others();
  for (const auto& tie : job.plan.ties)
    delegates_.insert(tie.delegates.begin(), tie.delegates.end());
}

void Inputs::take_listing(base::Millis at, const events::ProjectListed& project) {
  // Only `apply` needs the files themselves.
  const bool is_check = preparation_.start({}).check;
  timeline_.event({at, events::ProjectListed{project.version, is_check ? project.listing : ""}});
  if (!project_.version.empty()) return;
  project_ = project;
  events::InputsSeen inputs{is_tied_ ? whole_digest(preparation_.whole()) : ""};
  if (!preparation_.survey().reads_inventory && !project.listing.empty()) {
    const project::HostVersions versions(project.listing, preparation_.inventory_hosts());
    inputs.common = versions.common();
    for (const std::string& host : filter_->targets()) inputs.own.push_back(versions.own(host));
  }
  timeline_.event({at, std::move(inputs)});
  if (!files_.empty()) timeline_.event({at, events::FilesRead{files_}});
  records_.note_project(project_, files_, preparation_.start({}).unix_ms);
}

void Inputs::take_files(const events::Digests& files) {
  events::FilesRead fresh;
  for (const auto& [name, digest] : files) {
    if (!files_.contains(name) || digest == events::FilesRead::is_output) {
      fresh.files[name] = files_[name] = digest;
    }
  }
  if (project_.version.empty() || fresh.files.empty()) return;
  timeline_.event({timeline_.state().elapsed(), std::move(fresh)});
}

void Inputs::note_project(const events::ProjectListed& project) {
  const bool has_run = timeline_.state().started() && !timeline_.state().was_project_edited();
  // What the playbook has written in its run is no change to the project.
  const std::int64_t as_of = has_run ? base::unix_ms_now() : preparation_.start({}).unix_ms;
  if (!project.version.empty()) records_.note_project(project, files_, as_of);
}

// A host that answers the probe and not Ansible must not count as back in each later pass.
std::string Inputs::mark_of_missing(events::HostId host) const {
  const messages::HostProbe& probe = filter_->probe_of(targets_[host]);
  const auto& reported = timeline_.state().hosts();
  const bool is_unreachable =
      host >= reported.size() || reported[host].state == events::HostState::unreachable;
  const bool is_down =
      probe.is_down() || (is_unreachable && probe.answer == messages::HostProbe::Answer::unknown);
  return std::string(is_down ? events::ValuesShared::is_down : events::ValuesShared::is_absent);
}

void Inputs::take_digests(const std::vector<std::pair<events::HostId, std::string>>& digests) {
  const state::RunState& state = timeline_.state();
  const events::RunStarted& run = state.run();
  if (!is_tied_ || run.check || !fleet::task_selection(run).empty()) return;
  events::ValuesShared changed;
  for (const auto& [host, given] : digests) {
    if (host >= targets_.size()) continue;  // the playbook has added it
    const std::string& name = targets_[host];
    const std::string digest = given.empty() ? mark_of_missing(host) : given;
    const auto told = state.shared().find(name);
    const bool has_changed =
        host < state.hosts().size() && state.hosts()[host].counters.changed > 0;
    const auto [earlier, is_first] = read_.try_emplace(host, digest);
    const bool was_missing = earlier->second == events::ValuesShared::is_down ||
                             earlier->second == events::ValuesShared::is_absent;
    if (std::exchange(earlier->second, digest) != digest && !given.empty() &&
        (was_missing || has_changed)) {
      changed.is_late = true;
    }
    // What a delegated task finds on its delegate is in no digest.
    if ((has_changed && delegates_.contains(host)) ||
        digest != (told != state.shared().end() ? told->second : records_.shared_by(name))) {
      changed.names.push_back(name);
      changed.digests.push_back(digest);
    }
  }
  if (changed.is_late) {
    timeline_.event({state.elapsed(),
                     events::Notice{true,
                                    "an earlier pass has read values of hosts that a later one "
                                    "has changed, so all stay stale; run this once more"}});
  }
  if (!changed.names.empty()) timeline_.event({state.elapsed(), std::move(changed)});
}

}  // namespace clushible::rollout
