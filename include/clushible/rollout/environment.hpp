// A run that repeats another has the same environment, of which the journal holds only digests.
#pragma once

#include "clushible/config/settings.hpp"
#include "clushible/model/event.hpp"

namespace clushible::rollout {

// Forwards again what `earlier` had. Throws `base::Error` if a variable differs, unless the user
// has now named it with --env, or has turned forwarding off.
void repeat_environment(const model::RunStarted& earlier, const config::Settings& now,
                        config::Settings& settings);

}  // namespace clushible::rollout
