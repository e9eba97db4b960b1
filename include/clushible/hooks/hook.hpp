// --hook: the site's command that gets the report of each finished run.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "clushible/hooks/options.hpp"

namespace clushible::hooks {

// Runs `options.after_run` in a shell, with the JSON report on its input and CLUSHIBLE_RUN and
// CLUSHIBLE_EXIT in its environment. Returns what went wrong, if anything.
std::optional<std::string> run_hook(const Options& options, std::string_view run, int exit_status,
                                    std::string_view report);

}  // namespace clushible::hooks
