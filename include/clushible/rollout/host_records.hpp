// What earlier runs of this playbook have left on the hosts, held against the project as it is.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clushible/events/owed.hpp"
#include "clushible/fleet/queries.hpp"
#include "clushible/project/host_versions.hpp"
#include "clushible/rollout/preparation.hpp"

namespace clushible::rollout {

// A digest of the names of all hosts of a run, in the order of `Preparation::whole`.
std::string whole_digest(const std::vector<std::string>& whole);

class HostRecords {
 public:
  // Both must outlive this. Nothing is read before it is needed.
  HostRecords(const config::Settings& settings, Preparation& preparation)
      : settings_(settings), preparation_(preparation) {}

  // Throws `base::Error` if the state of hosts cannot be read.
  const fleet::PlaybookRecords& all();
  // As other runs have left it meanwhile.
  void read_again();
  // Waits for the listing of the project's files. What hosts read of each other is left out.
  fleet::Current current(const std::string& host, const messages::HostProbe& probe);
  // Whether the playbook would leave the host as it is, by its own files and boot.
  bool is_settled(const std::string& host, const messages::HostProbe& probe);

  // Whether it dropped out of its last run, which was of these files, and may do so again.
  bool is_failing(const std::string& host, const messages::HostProbe& probe);
  bool was_unreachable(const std::string& host);
  bool was_rescued(const std::string& host);

  // For `hosts`, unless this is a check, which may be of any other files.
  void note_project(const events::ProjectListed& project, const events::Digests& read,
                    std::int64_t unix_ms);

  // The next two take a state that cannot be read for an empty one.
  std::vector<events::Owed> owed_by(const std::vector<std::string>& hosts);
  std::string shared_by(const std::string& host);

 private:
  const fleet::PlaybookRecords& all_or_none();

  const config::Settings& settings_;
  Preparation& preparation_;
  std::optional<fleet::PlaybookRecords> records_;
  std::optional<project::HostVersions> versions_;
  fleet::Version shared_, whole_;  // with the two digests of the options
};

}  // namespace clushible::rollout
