// --drain slurm: carries out the turns of `slurm::Rotation`, and gives the scheduler the nodes that
// are drained and idle. Slurm's commands run on a thread, since slurmctld may be away.
#pragma once

#include <future>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "clushible/rollout/gate.hpp"
#include "clushible/rollout/host_locks.hpp"
#include "clushible/rollout/preparation.hpp"
#include "clushible/slurm/rotation.hpp"

namespace clushible::rollout {

// A check changes nothing, and so drains nothing.
bool drains(const config::Settings& settings);

// Slurm's nodes before a run. Throws unless it answers soon, and has all these hosts.
slurm::Nodes nodes_to_drain(Preparation& preparation, Timeline& timeline,
                            const std::vector<std::string>& hosts);

class Drain : public Gate {
 public:
  // The first three must outlive this.
  Drain(const config::Settings& settings, Timeline& timeline, HostLocks& locks,
        const events::RunStarted& start, const schedule::Job& job);

  bool advance(schedule::Scheduler& scheduler, base::Millis now) override;
  bool finish() override;
  bool unlocks() const override { return true; }

 private:
  struct Answer {
    std::optional<slurm::Nodes> nodes;
    std::string trouble;  // of the updates, or else of the reading
  };

  static Answer ask_slurm(const std::vector<slurm::Update>& updates);
  void note_endings(const std::vector<events::HostId>& waiting);
  std::vector<std::string> due_among(const std::vector<events::HostId>& waiting) const;
  // Nothing if Slurm is away.
  std::optional<slurm::Turn> take(const Answer& answer, const std::vector<std::string>& due);
  void act_on(const slurm::Turn& turn, schedule::Scheduler& scheduler);
  void notice(bool warning, const std::string& text);

  Timeline& timeline_;
  HostLocks& locks_;
  const std::size_t limit_;
  slurm::Rotation rotation_;
  const std::vector<events::HostId> first_;
  // The hosts whose ending `rotation_` has not been told, with their attempts before their turn.
  std::map<events::HostId, std::optional<std::uint32_t>> open_;
  std::vector<slurm::Update> updates_;
  std::future<Answer> answer_;
  base::Millis now_{0}, next_look_{0}, pause_{0};
  std::uint32_t vain_updates_ = 0;  // in a row
  std::string awaited_, failure_;
  bool is_away_ = false;
};

}  // namespace clushible::rollout
