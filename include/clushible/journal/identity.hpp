// Who starts a run, where and when.
#pragma once

#include <string>

#include "clushible/events/event.hpp"

namespace clushible::journal {

// Whose runs a command means when no run id is given.
struct Person {
  std::string user;         // also through sudo; empty: anyone
  bool unattended = false;  // cron's runs as root are not root's own
  std::string cluster;
  bool is_named = false;  // with --by, so perhaps not the one who asks

  bool started(const events::RunStarted& run) const {
    return (user.empty() || run.user == user) && run.unattended == unattended &&
           run.cluster == cluster;
  }
  auto operator<=>(const Person&) const = default;
};

// A process is unattended if cron, at or systemd started it and it has no terminal, or if
// $CLUSHIBLE_UNATTENDED is 1.
Person this_person(std::string cluster);

// The one whom --by names: `cron` for all unattended runs, or a user. If nobody, this person.
Person named_person(const std::string& by, std::string cluster);

// Fills in `id`, `unix_ms`, `user`, `unattended`, `controller` and `pid`.
// The run is ordered, and named, as later than `after_ms`, whatever the clock says.
void identify(events::RunStarted& run, std::int64_t after_ms = 0);

}  // namespace clushible::journal
