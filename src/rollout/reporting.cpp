#include "clushible/rollout/reporting.hpp"

#include <unistd.h>

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/journal/history.hpp"
#include "clushible/progress/display.hpp"
#include "clushible/report/formats.hpp"
#include "clushible/selection/fleet.hpp"
#include "clushible/sys/environment.hpp"

namespace clushible::rollout {

int report_descriptor(const config::Settings& settings) {
  const bool is_taken = settings.report.events == "-" || settings.runner.inquiry.as_ansible;
  return is_taken ? STDERR_FILENO : STDOUT_FILENO;
}

base::Paint paint_for(const config::Settings& settings, int fd) {
  const auto color = settings.report.color;
  return {color == report::Color::always ||
          (color == report::Color::automatic && progress::suits_colour(fd))};
}

report::Layout layout_for(const config::Settings& settings, int fd) {
  return {.collate = settings.report.collate,
          .coll_header = settings.report.coll_header,
          .whole = settings.verbose > 0,
          .paint = paint_for(settings, fd)};
}

report::Context context_for(const config::Settings& settings) {
  report::Context context;
  const auto& directory = settings.journal.state_dir;
  if (!directory.empty() && directory != sys::variable("CLUSHIBLE_STATE_DIR")) {
    context.flags = {"--state-dir", directory};
  }
  return context;
}

std::vector<std::string> write_reports(const config::Settings& settings,
                                       const state::RunState& state, report::Context context,
                                       const journal::KnownFleet* fleet) {
  const auto& files = settings.report.files;
  std::optional<journal::KnownFleet> read;
  if (std::ranges::any_of(files, report::needs_history)) {
    const journal::Store store(settings.journal);
    const events::RunStarted& run = state.run();
    context.last_success_ms = journal::last_success_ms(store, run);
    if (fleet == nullptr) fleet = &read.emplace(journal::read_fleet(store));
    if (fleet->refusal.empty()) {
      context.fleet =
          &fleet->state.records_of(fleet::playbook_key(run.cluster, run.directory, run.playbook));
    }
  }
  std::vector<std::string> errors;
  for (const auto& file : files) {
    try {
      if (report::needs_history(file)) context.holds = selection::holds_now(settings);
      report::write_file(file, state, context);
    } catch (const base::Error& error) {
      errors.emplace_back(error.what());
    }
  }
  return errors;
}

}  // namespace clushible::rollout
