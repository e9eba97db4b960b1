// What the runners find out before a run, and why those that failed did. The first to answer speaks
// for all: nobody waits for a slow runner, unless the first has only the basic mode.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clushible/base/error.hpp"
#include "roster.hpp"

namespace clushible::engine {

class Briefing {
 public:
  Briefing(Roster& roster, const Setup& setup, const Watcher& watcher)
      : roster_(roster), setup_(setup), watcher_(watcher), began_(roster.now()) {}

  void hear(RunnerId runner, protocol::Message message);
  void lose(RunnerId runner, const Loss& loss);
  // Drops runners whose Ansible hangs although their launcher answers, as on a stale mount.
  void drop_stragglers();
  // Drops a runner of another release than the survey's, which could not read the others' parcels.
  void require_release(RunnerId runner);
  // Drops a runner in the basic mode, whose batches could not share a run with others.
  void require_sharing(RunnerId runner);

  // At the end of a run that was shorter than the wait for a runner that is down.
  void name_absentees();

  // Why no runner is left. What all said alike, such as a syntax error, is said once.
  base::Error failure() const;

  const std::optional<model::Inventory>& inventory() const { return inventory_; }
  const std::optional<model::Survey>& survey() const { return survey_; }

 private:
  struct Failure {
    std::string runner, reason;
    bool is_refusal = false;
  };

  void ask_for_inventory();
  void pass_on(const std::vector<std::string>& warnings);
  void take_ansible(Member& member, model::Ansible ansible);
  void take_survey(Member& member, model::Survey survey);
  void choose_survey();

  Roster& roster_;
  const Setup& setup_;
  const Watcher& watcher_;
  std::optional<RunnerId> describer_;
  std::optional<model::Inventory> inventory_;
  std::optional<model::Survey> survey_;
  std::optional<model::Survey> best_;  // so far, until one is chosen
  const base::Millis began_;
  base::Millis surveyed_at_{0};
  std::vector<Failure> failures_;  // held back while the fault may be the project's
};

}  // namespace clushible::engine
