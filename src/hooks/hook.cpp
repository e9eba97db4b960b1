#include "clushible/hooks/hook.hpp"

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/sys/process.hpp"

namespace clushible::hooks {

std::optional<std::string> run_hook(const Options& options, std::string_view run, int exit_status,
                                    std::string_view report) {
  const sys::Command command{
      {"/bin/sh", "-c", options.after_run},
      {},
      {fmt::format("CLUSHIBLE_RUN={}", run), fmt::format("CLUSHIBLE_EXIT={}", exit_status)}};
  try {
    const auto done = sys::run(command, options.timeout, report);
    if (done.timed_out) {
      return fmt::format("the hook was stopped after {}; raise --hook-timeout if it needs longer",
                         base::format_duration(options.timeout));
    }
    if (done.status == 0) return std::nullopt;
    const auto said = base::printable(base::trim(done.errors).substr(0, 2000));
    return fmt::format("the hook exited with {}{}{}", done.status, said.empty() ? "" : ": ", said);
  } catch (const base::Error& error) {
    return fmt::format("the hook failed: {}", error.what());
  }
}

}  // namespace clushible::hooks
