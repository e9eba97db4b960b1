#include "clushible/rollout/host_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "clushible/base/clock.hpp"
#include "clushible/base/digest.hpp"
#include "clushible/base/error.hpp"
#include "clushible/rollout/version.hpp"
#include "clushible/selection/fleet.hpp"

namespace clushible::rollout {

std::string whole_digest(const std::vector<std::string>& whole) {
  return base::hex_digest(fmt::format("{}", fmt::join(whole, "\n")));
}

const fleet::PlaybookRecords& HostRecords::all() {
  if (!records_)
    records_ = selection::known_fleet(settings_).records_of(selection::playbook_of(settings_));
  return *records_;
}

void HostRecords::note_project(const events::ProjectListed& project, const events::Digests& read,
                               std::int64_t unix_ms) {
  if (settings_.runner.check || !settings_.runner.inquiry.module.empty()) return;
  const bool is_shipped = settings_.project.transport == project::Transport::git;
  project::LastSeen seen{
      unix_ms, project.version,
      project::HostVersions(project.listing, preparation_.inventory_hosts()).common(),
      is_shipped ? "" : settings_.runner.project_dir, project.listing};
  seen.add_files(project.known);
  seen.add_files(read);
  selection::note_project(settings_, selection::playbook_of(settings_), seen);
}

const fleet::PlaybookRecords& HostRecords::all_or_none() {
  if (!records_)
    records_ =
        selection::known_fleet_or_none(settings_).records_of(selection::playbook_of(settings_));
  return *records_;
}

void HostRecords::read_again() {
  records_.reset();
  versions_.reset();
}

fleet::Current HostRecords::current(const std::string& host, const messages::HostProbe& probe) {
  if (!versions_) {
    const events::ProjectListed& project = preparation_.engine().project();
    versions_.emplace(project.listing, preparation_.inventory_hosts());
    shared_ = {project.version, preparation_.start({}).options};
    whole_ = {project.version, options_digest(settings_.runner)};
  }
  // A run that withheld nothing has left the digest that is otherwise only its owner's.
  const std::string& options = all().run_of(all().record_of(host).converged).version.options;
  return {base::unix_ms_now(), options == whole_.options ? whole_ : shared_,
          probe.boot,          probe.booted_ms,
          versions_->common(), versions_->own(host)};
}

bool HostRecords::is_settled(const std::string& host, const messages::HostProbe& probe) {
  return !staleness(all(), all().record_of(host), current(host, probe), base::Millis::max());
}

bool HostRecords::is_failing(const std::string& host, const messages::HostProbe& probe) {
  const fleet::HostRun& last = last_run(all_or_none().record_of(host));
  const bool is_away = last.state == events::HostState::unreachable &&
                       probe.answer != messages::HostProbe::Answer::up;
  if (last.state != events::HostState::failed && last.state != events::HostState::timed_out &&
      !is_away) {
    return false;
  }
  return has_current_files(all().run_of(last), last, current(host, probe));
}

bool HostRecords::was_unreachable(const std::string& host) {
  return last_run(all_or_none().record_of(host)).state == events::HostState::unreachable;
}

bool HostRecords::was_rescued(const std::string& host) {
  return last_run(all_or_none().record_of(host)).was_rescued;
}

std::vector<events::Owed> HostRecords::owed_by(const std::vector<std::string>& hosts) {
  const auto& defined = preparation_.survey().handlers;
  std::vector<events::Owed> owed;
  if (defined.empty()) return owed;
  for (const std::string& host : hosts) {
    for (const fleet::Pending& handler : all_or_none().record_of(host).handlers) {
      if (handler.names.empty()) continue;
      const std::pair wanted{handler.names.front(), handler.play};
      if (std::ranges::count(std::views::keys(defined), wanted.first) == 0) continue;
      const bool has_play = std::ranges::count(defined, wanted) > 0;
      owed.push_back(
          {host, {.name = wanted.first, .play = has_play ? handler.play : "", .handler = true}});
    }
  }
  return owed;
}

std::string HostRecords::shared_by(const std::string& host) {
  return all_or_none().record_of(host).shared.digest;
}

}  // namespace clushible::rollout
