// The site's command that hears of each finished run.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "clushible/guard/options.hpp"

namespace clushible::guard {

// Runs `options.hook` in a shell, with the JSON report on its input and CLUSHIBLE_RUN and
// CLUSHIBLE_EXIT in its environment. Returns what went wrong, if anything.
std::optional<std::string> run_hook(const Options& options, std::string_view run, int exit_status,
                                    std::string_view report);

}  // namespace clushible::guard
