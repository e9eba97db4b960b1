#include "clushible/rollout/post_run.hpp"

#include <fmt/core.h>

#include "clushible/config/command_line.hpp"
#include "clushible/hooks/hook.hpp"
#include "clushible/journal/identity.hpp"
#include "clushible/logging/audit.hpp"
#include "clushible/nodeset/nodeset.hpp"
#include "clushible/report/formats.hpp"
#include "clushible/rollout/conclusion.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::rollout {
namespace {

void send_audit(const config::Settings& settings, int status, logging::AuditFields fields) {
  fields.insert(fields.begin(), {"exit", std::to_string(status)});
  fields.insert(fields.end(), {{"user", journal::this_person(settings.cluster).user},
                               {"cluster", settings.cluster},
                               {"command", config::display_command(settings.line)}});
  const std::string line = logging::audit_line(fields);
  if (const auto failure = logging::send_to_syslog(settings.logging, status == 0, line)) {
    sys::warn(*failure);
  }
  if (settings.log_level <= (status == 0 ? config::LogLevel::info : config::LogLevel::error)) {
    logging::LogFile(settings.logging.file).write(status == 0 ? "INFO" : "ERROR", line);
  }
}

}  // namespace

void audit_run(const config::Settings& settings, const Timeline& timeline) {
  const state::RunState& state = timeline.state();
  const events::RunStarted& run = state.run();
  logging::AuditFields fields{{"run", run.id}, {"mode", run.check ? "check" : "apply"}};
  const auto counts = state.counts();
  for (const events::HostState each : events::all_states) {
    if (counts[index(each)] > 0) {
      fields.emplace_back(name(each), std::to_string(counts[index(each)]));
    }
  }
  fields.insert(fields.end(), {{"seconds", std::to_string(state.elapsed().count() / 1000)},
                               {"playbook", run.playbook},
                               {"commit", run.commit},
                               {"targets", nodeset::fold(run.targets)}});
  send_audit(settings, state.exit_status(), std::move(fields));
}

void audit_no_run(const config::Settings& settings, int status, std::string_view reason) {
  // Later lines can quote the project's files.
  const std::string first_line(reason.substr(0, reason.find('\n')));
  send_audit(settings, status, {{status == 0 ? "skipped" : "error", first_line}});
}

void audit_hold(const config::Settings& settings, const std::string& hosts) {
  send_audit(settings, 0, {{settings.line.command, hosts}, {"reason", settings.hold.reason}});
}

void call_hook(const config::Settings& settings, Timeline& timeline) {
  if (settings.hooks.after_run.empty()) return;
  const state::RunState& state = timeline.state();
  const auto failure = hooks::run_hook(settings.hooks, state.run().id, state.exit_status(),
                                       report::json(state, context_of(settings, timeline)));
  if (failure) timeline.log().say(config::LogLevel::warning, *failure);
}

}  // namespace clushible::rollout
