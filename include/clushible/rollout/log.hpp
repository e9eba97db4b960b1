// clushible's own messages, on standard error and in the log file.
#pragma once

#include <string>
#include <string_view>

#include "clushible/config/settings.hpp"
#include "clushible/logging/log_file.hpp"
#include "clushible/progress/display.hpp"

namespace clushible::rollout {

class Log {
 public:
  Log(const config::Settings& settings, progress::Display& display);

  // `info` shows with -v, and `debug` with -vv.
  void say(config::LogLevel level, std::string_view text);
  // A line that a command of the site's has printed. It shows unless the run is quiet.
  void relay(std::string_view line) { tell(config::LogLevel::info, line, !is_quiet_); }
  // To the file alone.
  void note(config::LogLevel level, std::string_view text) { tell(level, text, false); }
  // Those of a run's events that are worth a line.
  void announce(const events::Event& event);

  // What a pass of cron has said before any run started, which is then not printed.
  const std::string& held_back() const { return held_back_; }

 private:
  void tell(config::LogLevel level, std::string_view text, bool shown);

  progress::Display& display_;
  base::Paint paint_;
  logging::LogFile file_;
  config::LogLevel level_;
  std::uint32_t verbose_;
  bool is_quiet_, is_ansible_, holds_back_, has_failed_ = false;
  std::string held_back_;
};

}  // namespace clushible::rollout
