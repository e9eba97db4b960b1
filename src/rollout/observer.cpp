#include "clushible/rollout/observer.hpp"

#include <unistd.h>

#include "clushible/report/formats.hpp"
#include "clushible/rollout/reporting.hpp"

namespace clushible::rollout {
namespace {

const config::Settings& with_reports_checked(const config::Settings& settings) {
  for (const auto& file : settings.report.files) report::check_file(file);
  return settings;
}

}  // namespace

Observer::Observer(const config::Settings& settings)
    : display(STDERR_FILENO),
      log(with_reports_checked(settings), display),
      timeline(settings, log),
      meter(timeline, display, paint_for(settings, STDERR_FILENO),
            !settings.report.quiet && !settings.runner.inquiry.raw),
      ansible(settings, display) {}

void Observer::tick(base::Millis now) {
  timeline.recorder().flush();
  ansible.offer();
  meter.tick(now);
}

}  // namespace clushible::rollout
