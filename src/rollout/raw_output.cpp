#include "clushible/rollout/raw_output.hpp"

#include <fmt/core.h>

#include <utility>

#include "clushible/base/style.hpp"
#include "clushible/base/text.hpp"

namespace clushible::rollout {

void RawOutput::add(events::AttemptId attempt, std::string_view runner, std::string_view lines) {
  if (std::exchange(speaker_, attempt) != attempt) {
    writer_.add(fmt::format("==> batch {} on {} <==\n", attempt + 1,
                            runner.empty() ? "this machine" : base::one_line(runner)));
  }
  writer_.add(base::printable(lines) + (lines.ends_with('\n') ? "" : "\n"));
  writer_.offer();
}

}  // namespace clushible::rollout
