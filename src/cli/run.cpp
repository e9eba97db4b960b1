// The main job. After any delay, and if a window is open, the playbook is rolled out, the observer
// turns the events into one report, and the audit line and the hook follow.
#include <ctime>
#include <random>
#include <thread>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/rollout/bad_commit.hpp"
#include "clushible/rollout/planning.hpp"
#include "clushible/rollout/policy.hpp"
#include "clushible/rollout/post_run.hpp"
#include "clushible/rollout/reminders.hpp"
#include "clushible/rollout/rollout.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::cli {
namespace {

int preview_run(const config::Settings& settings) {
  rollout::Observer observer(settings);
  rollout::Preparation preparation(settings, observer);
  rollout::HostRecords records(settings, preparation);
  rollout::TargetFilter filter(settings, preparation, records, observer);
  if (filter.runnable().empty()) {
    sys::print("nothing to do: --stale, --skip-down or a hold leaves no target\n");
    return 0;
  }
  const schedule::Job job = rollout::Planning(settings, preparation, records, filter).plan();
  rollout::accept(job, observer);
  filter.report_probes();
  sys::print(rollout::describe_batches(settings, preparation, job));
  return 0;
}

void delay_start(const config::Settings& settings) {
  if (settings.rollout.random_delay.count() == 0) return;
  const base::Millis delay =
      rollout::start_delay(settings.rollout.random_delay, std::random_device{}());
  if (!settings.report.quiet) sys::say(fmt::format("starting in {}", base::format_duration(delay)));
  std::this_thread::sleep_for(delay);
}

windows::Windows windows_of(const config::Settings& settings) {
  const bool is_free =
      settings.runner.check || settings.windows.outside == windows::OutsideWindow::run;
  return {is_free ? std::vector<windows::WindowRule>{} : settings.windows.rules,
          std::time(nullptr)};
}

int run_when_allowed(const config::Settings& settings, const state::RunState* check) {
  delay_start(settings);
  const windows::Windows windows = windows_of(settings);
  if (const auto reason = windows.why_closed(std::time(nullptr))) {
    if (settings.windows.outside == windows::OutsideWindow::fail) {
      throw base::Error("{}; use --check, or --outside-window run to apply anyway", *reason);
    }
    if (!settings.report.quiet) sys::say(fmt::format("nothing to do: {}", *reason));
    rollout::audit_no_run(settings, 0, *reason);
    return 0;
  }
  rollout::Fallback fallback{settings};
  rollout::Observer observer(fallback.settings);
  bool has_run = false;
  try {
    fallback = rollout::avoid_bad_commit(settings);
    if (!fallback.why.empty()) observer.say(config::LogLevel::info, fallback.why);
    has_run = rollout::roll_out(fallback.settings, observer, windows, check);
  } catch (const base::Error& error) {
    if (!rollout::is_cron_pass(settings)) throw;
    rollout::audit_no_run(settings, 1, error.what());
    rollout::remind(settings, fmt::format("{}clushible: {}\n", observer.held_back(),
                                          base::printable(error.what())));
    return 1;
  }
  if (rollout::is_cron_pass(settings)) rollout::remind(settings, observer.held_back());
  if (!has_run) return 0;
  rollout::audit_run(settings, observer);
  const int status = observer.finish();
  rollout::call_hook(settings, observer);
  return status;
}

}  // namespace

int run_playbook(const config::Settings& settings) {
  return run_checked(settings, nullptr);
}

int run_checked(const config::Settings& given, const state::RunState* check) {
  const config::Settings settings = with_ad_hoc_options(given);
  if (!settings.runner.inquiry.listing.empty()) return print_listing(settings);
  if (settings.partition_only || settings.dry_run) return preview_run(settings);
  try {
    return run_when_allowed(settings, check);
  } catch (const engine::Interrupted& interrupted) {
    rollout::audit_no_run(settings, 128 + interrupted.signal, "interrupted");
    throw;
  } catch (const std::exception& error) {
    rollout::audit_no_run(settings, 1, error.what());
    throw;
  }
}

}  // namespace clushible::cli
