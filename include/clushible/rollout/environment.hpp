// `retry` and `apply` need the earlier run's environment, of which only digests are stored.
#pragma once

#include "clushible/config/settings.hpp"
#include "clushible/events/event.hpp"

namespace clushible::rollout {

// Forwards again what `earlier` had. Throws `base::Error` if a variable differs, unless the user
// has now named it with --env, or has turned forwarding off.
void repeat_environment(const events::RunStarted& earlier, const config::Settings& now,
                        config::Settings& settings);

}  // namespace clushible::rollout
