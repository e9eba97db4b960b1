// Collects the inventory and the survey before a run, and the errors of runners that fail
// meanwhile. The first answer is used, so no slow runner is waited for, unless that answer comes
// from a runner in the basic mode.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clushible/base/error.hpp"
#include "runner_pool.hpp"

namespace clushible::engine {

class Preflight {
 public:
  Preflight(RunnerPool& pool, const Setup& setup, const Callbacks& callbacks)
      : pool_(pool), setup_(setup), callbacks_(callbacks), began_(pool.now()) {}

  void handle(RunnerId runner, protocol::Message&& message);
  void lose(RunnerId runner, const Loss& loss);
  // Drops runners whose Ansible hangs although their launcher answers, as on a stale mount.
  void drop_stragglers();
  // Drops a runner whose Ansible release is not the survey's: it could not unpickle the others'
  // values.
  void require_release(RunnerId runner);
  // Drops a runner in the basic mode, whose batches could not share a run with others.
  void require_sharing(RunnerId runner);
  void require_hashing(RunnerId runner);
  // Makes this Ansible the one that the others must match.
  void follow(const messages::Ansible& ansible) {
    if (survey_) survey_->ansible = ansible;
  }

  // Reports the runners that had neither answered nor timed out when the run ended.
  void report_absent_runners();

  // Why no runner is left.
  base::Error failure() const;

  const std::optional<messages::Inventory>& inventory() const { return inventory_; }
  const std::optional<messages::Survey>& survey() const { return survey_; }

 private:
  void ask_for_inventory();
  void pass_on(const std::vector<std::string>& warnings);
  void take_ansible(PooledRunner& member, messages::Ansible ansible);
  void take_survey(PooledRunner& member, messages::Survey survey);
  void choose_survey();

  RunnerPool& pool_;
  const Setup& setup_;
  const Callbacks& callbacks_;
  std::optional<RunnerId> describer_;
  std::optional<messages::Inventory> inventory_;
  std::optional<messages::Survey> survey_;
  std::optional<messages::Survey> best_;  // so far, until one is chosen
  const base::Millis began_;
  base::Millis surveyed_at_{0};
  std::vector<RunnerFailure>
      failures_;  // not reported until a survey shows that the project is sound
};

}  // namespace clushible::engine
