// Collects the inventory and the survey before a run, and the errors of runners that fail
// meanwhile. The home runner's answers count, and no other runner is waited for. If it is lost or
// in the basic mode, all others are, so that they are compared before any of them gets a host.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clushible/base/error.hpp"
#include "runner_pool.hpp"

namespace clushible::engine {

class Preflight {
 public:
  Preflight(RunnerPool& pool, const Setup& setup, Client& client)
      : pool_(pool), setup_(setup), client_(client), began_(pool.now()) {}

  void handle(RunnerId runner, protocol::Message&& message);
  void lose(RunnerId runner, const Loss& loss);
  // Ends waits that are over, and drops runners whose Ansible hangs although their launcher
  // answers, as on a stale mount.
  void tick();
  // Drops a runner whose Ansible release is not the survey's: it could not unpickle the others'
  // values.
  void require_release(RunnerId runner);
  // Drops a runner in the basic mode, whose batches could not share a run with others.
  void require_sharing(RunnerId runner);
  void require_hashing(RunnerId runner);
  // Drops a runner that loads other files than the survey's did.
  void require_same_files(RunnerId runner);
  // Makes this Ansible the one that the others must match.
  void follow(const messages::Ansible& ansible) {
    if (survey_) survey_->ansible = ansible;
  }

  // Reports the runners that had neither answered nor timed out when the run ended.
  void report_absent_runners();

  // Why the run must not go on; empty if it may.
  const std::string& refusal() const { return refusal_; }

  // Why no runner is left.
  [[noreturn]] void throw_failure() const;

  const std::optional<messages::Inventory>& inventory() const { return inventory_; }
  const std::optional<messages::Survey>& survey() const { return survey_; }
  const std::string& surveyor() const { return surveyor_; }

 private:
  void ask_for_inventory();
  void pass_on(const std::vector<std::string>& warnings);
  void take_ansible(PooledRunner& member, messages::Ansible ansible);
  void take_survey(RunnerId runner, messages::Survey survey);
  void choose_survey();

  RunnerPool& pool_;
  const Setup& setup_;
  Client& client_;
  std::optional<RunnerId> describer_, warner_;  // only the latter's warnings are passed on
  std::string surveyor_, refusal_;
  std::optional<messages::Inventory> inventory_;
  std::optional<messages::Survey> survey_;
  std::optional<messages::Survey> best_;  // so far, until one is chosen
  const base::Millis began_;
  base::Millis parsed_at_{0}, surveyed_at_{0};
  std::vector<RunnerFailure>
      failures_;  // not reported until a survey shows that the project is sound
};

}  // namespace clushible::engine
