// The main job. After any delay, and if a window is open, the playbook is rolled out, the observer
// turns the events into one report, and the audit line and the hook follow.
#include <ctime>
#include <random>
#include <thread>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/rollout/bad_commit.hpp"
#include "clushible/rollout/conclusion.hpp"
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
  rollout::TargetFilter filter(settings, preparation, records, observer.timeline);
  if (filter.runnable().empty()) {
    sys::print("nothing to do: --stale, --skip-down or a hold leaves no target\n");
    return 0;
  }
  const schedule::Job job = rollout::Planning(settings, preparation, records, filter).plan();
  rollout::accept(job, observer.timeline);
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

struct Pass {
  void run(const config::Settings& settings, const std::string& remark = {}) {
    rollout::Observer observer(settings);
    if (!remark.empty()) observer.log.say(config::LogLevel::info, remark);
    std::optional<engine::Ending> ending;
    try {
      ending = rollout::roll_out(settings, observer, windows, check);
    } catch (const base::Error&) {
      has_begun = observer.timeline.state().started();
      trouble += observer.log.held_back();
      throw;
    }
    trouble += observer.log.held_back();
    if (!ending) return;
    rollout::audit_run(settings, observer.timeline);
    const state::RunState& state = observer.timeline.state();
    const bool is_ansible = settings.runner.inquiry.as_ansible;
    const bool is_told =
        is_ansible && (ending->callbacks_failed || rollout::has_own_trouble(state));
    const int own = rollout::conclude(settings, observer, is_told);
    status = std::max(status, is_ansible ? rollout::ansible_status(state, *ending) : own);
    rollout::call_hook(settings, observer.timeline);
  }

  // A new commit that cannot even start, as with a syntax error, must not leave booting nodes bare.
  void run_good_commit(const config::Settings& settings) {
    const auto fallback = rollout::last_good_commit(settings);
    if (fallback && !fallback->why.empty()) return run(fallback->settings, fallback->why);
    try {
      run(settings);
    } catch (const base::Error& error) {
      if (!fallback || has_begun) throw;
      note(settings, error);
      if (!rollout::is_cron_pass(settings)) sys::say(error.what());
      run(fallback->settings);
    }
  }

  void note(const config::Settings& settings, const base::Error& error) {
    rollout::audit_no_run(settings, 1, error.what());
    trouble += fmt::format("clushible: {}\n", base::printable(error.what()));
    status = std::max(status, 1);
  }

  const windows::Windows& windows;
  const state::RunState* check = nullptr;
  int status = 0;
  std::string trouble;  // what cron is told less and less often
  bool has_begun = false;
};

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
  Pass pass{windows, check};
  try {
    pass.run_good_commit(settings);
  } catch (const base::Error& error) {
    if (!rollout::is_cron_pass(settings)) throw;
    pass.note(settings, error);
  }
  if (rollout::is_cron_pass(settings)) rollout::remind(settings, pass.trouble);
  return pass.status;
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
