// Cron mails all that a pass prints, and passes come each minute. So the trouble of a pass that
// runs nothing is printed when it is new, an hour later, and then after twice as long, up to a day.
#pragma once

#include <cstdint>
#include <string>

#include "clushible/config/settings.hpp"

namespace clushible::rollout {

// Whether the settings are those of such a pass.
bool is_cron_pass(const config::Settings& settings);

struct Reminder {
  std::uint64_t trouble = 0;  // a digest; zero if there is none
  std::int64_t told_ms = 0, pause_ms = 0;

  // Whether to print the text now. Digits do not make it new, since times and process ids vary.
  bool is_due(std::string text, std::int64_t now_ms);
};

// Prints whole lines to standard error, if they are due. An empty text ends the trouble.
void remind(const config::Settings& settings, const std::string& lines);

}  // namespace clushible::rollout
