#include "clushible/hooks/hook.hpp"

#include <doctest/doctest.h>

#include <csignal>

namespace clushible::hooks {

TEST_CASE("the hook gets the report, and its faults come back as text") {
  std::signal(SIGPIPE, SIG_IGN);
  CHECK(run_hook({.after_run = "cat >&2; echo $CLUSHIBLE_RUN $CLUSHIBLE_EXIT >&2; exit 9"}, "r1", 2,
                 "{} ") == "the hook exited with 9: {} r1 2");
  CHECK(!run_hook({.after_run = "true"}, "r1", 0, std::string(1 << 20, ' ')));
  CHECK(run_hook({.after_run = "sleep 60", .timeout = base::Millis(100)}, "r1", 0, "{}") ==
        "the hook was stopped after 0.1s; raise --hook-timeout if it needs longer");
}

}  // namespace clushible::hooks
