#include "clushible/rollout/timeline.hpp"

#include <algorithm>

namespace clushible::rollout {

Timeline::Timeline(const config::Settings& settings, Log& log)
    : log_(log), recorder_(settings, [this](const std::string& text) {
        log_.say(config::LogLevel::warning, text);
      }) {}

bool Timeline::has_said(const events::Notice& notice) const {
  return std::ranges::count(state_.notices(), notice.text, &events::Notice::text) > 0 ||
         std::ranges::any_of(early_, [&](const events::Event& early) {
           const auto* said = std::get_if<events::Notice>(&early.what);
           return said != nullptr && said->text == notice.text;
         });
}

void Timeline::event(const events::Event& event) {
  const auto* notice = std::get_if<events::Notice>(&event.what);
  if (notice == nullptr || !has_said(*notice)) log_.announce(event);
  if (state_.started()) return record(event);
  if (!std::holds_alternative<events::RunStarted>(event.what)) return early_.push_back(event);
  record(event);
  for (const auto& early : std::exchange(early_, {})) record({event.at, early.what});
}

void Timeline::record(const events::Event& event) {
  state_.apply(event);
  recorder_.add(event, state_);
  if (listener_) listener_(event);
}

}  // namespace clushible::rollout
