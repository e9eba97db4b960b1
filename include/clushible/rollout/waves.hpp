// --waves: lets the scheduler have one group of hosts after another, each between the site's two
// commands. A wave that has begun gets its after-command however it ends.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "clushible/hooks/wave_command.hpp"
#include "clushible/rollout/gate.hpp"
#include "clushible/rollout/host_locks.hpp"
#include "clushible/selection/waves.hpp"

namespace clushible::rollout {

class Waves : public Gate {
 public:
  // The first three must outlive this.
  Waves(const config::Settings& settings, Timeline& timeline, HostLocks& locks,
        std::vector<selection::Wave> groups);

  bool advance(schedule::Scheduler& scheduler, base::Millis now) override;
  bool finish() override;
  bool unlocks() const override { return !settings_.hooks.after_wave.empty(); }

 private:
  enum class Stage : std::uint8_t { between, before, playbook, after };

  bool begin_wave(schedule::Scheduler& scheduler);
  bool await_before(bool is_stopped);
  void end_playbook();
  bool await_after();
  bool await(hooks::WaveCommand& command, std::string_view flag);
  void notice(bool warning, const std::string& text);

  const config::Settings& settings_;
  Timeline& timeline_;
  HostLocks& locks_;
  const std::vector<selection::Wave> groups_;
  std::size_t next_ = 0;
  Stage stage_ = Stage::between;
  base::Millis now_{0};
  std::string name_;  // of the current wave
  std::vector<events::HostId> hosts_;
  std::optional<hooks::WaveCommand> before_, after_;
  std::optional<base::Millis> terminated_at_;
  std::deque<std::string> last_lines_;  // of the running command
  std::string failure_;                 // why no further wave starts
  bool has_failed_command_ = false;
};

}  // namespace clushible::rollout
