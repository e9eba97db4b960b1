#include "clushible/report/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "clushible/base/text.hpp"
#include "clushible/nodeset/nodeset.hpp"
#include "clushible/report/entries.hpp"

namespace clushible::report {
namespace {

using base::format_duration;
using base::one_line;
using base::Tone;
using events::HostId;

// Later lines are indented, as the text may come from a node.
std::string note_line(std::string_view label, std::string_view text) {
  std::string lines;
  const auto safe = base::printable(base::abridged(base::trim(text), std::size_t{16} << 10));
  for (const auto line : base::split(safe, '\n')) {
    lines += lines.empty() ? fmt::format("{}: {}\n", label, line) : fmt::format("    {}\n", line);
  }
  return lines;
}

std::string notes_text(const state::RunState& state, const Context& context, base::Paint paint) {
  const auto warning = paint(Tone::magenta, "warning");
  std::string lines;
  std::map<std::string, std::vector<std::string>> lost;
  for (const auto& runner : state.runners()) {
    if (!runner.reason.empty()) lost[runner.reason].push_back(runner.runner);
  }
  for (const auto& [reason, runners] : lost) {
    lines += note_line(warning, fmt::format("runner {}: {}", nodeset::fold(runners), reason));
  }
  for (const auto& notice : state.notices()) {
    lines += note_line(notice.warning ? warning : "note", notice.text);
  }
  if (const auto hosts = state.stopped_part_way(); !hosts.empty()) {
    lines += note_line(warning, "stopped part-way through the playbook: " + state.folded(hosts));
  }
  if (state.signal() != 0) {
    lines +=
        note_line(warning, fmt::format("the run was interrupted by signal {}", state.signal()));
  } else if (!state.ended() && !context.live) {
    lines += note_line(warning, "the journal has no end: the controller died or could not write");
  }
  return lines;
}

std::string states_text(const state::RunState& state, bool live, base::Paint paint) {
  std::string lines;
  const auto row = [&](std::string_view label, Tone colour, auto&& belongs) {
    std::vector<HostId> hosts;
    for (HostId id = 0; id < state.hosts().size(); ++id) {
      if (belongs(state.hosts()[id])) hosts.push_back(id);
    }
    if (hosts.empty()) return;
    lines +=
        fmt::format("  {} {:>{}}  {}\n", base::padded(paint(colour, label), 12), hosts.size(),
                    fmt::formatted_size("{}", state.hosts().size()), one_line(state.folded(hosts)));
  };
  for (const auto wanted : events::all_states) {
    row(name(wanted), tone(wanted),
        [&](const auto& host) { return host.state == wanted && (host.ended || !live); });
  }
  if (live) {
    row("running", Tone::plain, [](const auto& host) { return host.running(); });
    row("waiting", Tone::plain, [](const auto& host) { return !host.started && !host.ended; });
  }
  return lines;
}

std::string slowest_text(const state::RunState& state) {
  constexpr base::Millis worth_naming{1000};
  std::string lines;
  for (const auto id : slowest_tasks(state, 3)) {
    const auto& task = state.tasks()[id];
    if (task.mean() < worth_naming) break;
    lines += fmt::format("  {:>6}  {}", format_duration(task.mean()),
                         base::fitted(one_line(title(task)), 100));
    if (task.longest >= 2 * task.mean()) {
      lines += fmt::format(" ({} on {})", format_duration(task.longest),
                           one_line(state.name(task.slowest)));
    }
    lines += '\n';
  }
  return lines;
}

std::string totals_text(const state::RunState& state, const Context& context) {
  const auto& run = state.run();
  std::vector<std::string> runners;
  for (const auto& attempt : state.attempts()) {
    const bool has_worked = !attempt.hosts.empty() || (context.whole_run && attempt.fault.empty());
    if (has_worked) runners.push_back(attempt.runner);
  }
  auto line = fmt::format("{}{} in {}", base::counted(state.hosts().size(), "host"),
                          run.check && run.facts.empty() ? " checked" : "",
                          format_duration(state.elapsed()));
  if (!runners.empty()) {
    line += fmt::format(", {} on {}", base::counted(runners.size(), "batch"),
                        one_line(nodeset::fold(runners)));
  }
  if (context.live) line += "; still running";
  if (!context.live && context.whole_run && context.has_own_status) {
    line += fmt::format("; exit {}", state.exit_status());
  }
  if (!run.facts.empty()) return line + '\n';  // there is no record for a command to name
  auto origin = fmt::format("run {} by {} at {}", run.id, run.user, local_time(run.unix_ms));
  if (!run.cluster.empty()) origin += ", cluster " + run.cluster;
  if (!run.commit.empty())
    origin += ", commit " + run.commit.substr(0, 12) + (run.edited ? " with edits" : "");
  return fmt::format("{}\n{}\n", line, one_line(origin));
}

std::string next_text(const state::RunState& state, const Context& context) {
  if (context.live) return fmt::format("to watch it: {}\n", command_for("status", state, context));
  std::string lines;
  const auto failed = state.hosts_in(events::HostState::failed);
  if (context.recorded && !context.has_whole_results && !failed.empty() &&
      state.findings().has_whole_failure()) {
    lines =
        fmt::format("for whole results: {} --host {} --full\n", command_for("show", state, context),
                    one_line(base::shell_quote(state.name(failed.front()))));
  }
  if (!context.whole_run) return lines;
  const auto changed = state.hosts_in(events::HostState::changed);
  const auto unfinished = state.unfinished();
  const bool is_part = !state.hosts_in(events::HostState::failed).empty() ||
                       !state.hosts_in(events::HostState::ok).empty();
  if (state.run().check && !changed.empty() && state.run().tied && is_part) {
    lines += "to apply: the same command without --check, since the hosts observe each other\n";
  } else if (state.run().check && !changed.empty() && context.recorded &&
             state.run().module.empty() && !state.project().listing.empty()) {
    lines += fmt::format("to apply this to {}: {}\n", base::counted(changed.size(), "host"),
                         command_for("apply", state, context));
  } else if (state.run().check && !changed.empty() && unfinished.empty()) {
    lines += fmt::format("to apply: the same command without --check, with -w {}\n",
                         one_line(base::shell_quote(state.folded(changed))));
  }
  if (unfinished.empty()) return lines;
  const auto command = context.recorded ? command_for("retry", state, context)
                                        : "the same command with -w " +
                                              one_line(base::shell_quote(state.folded(unfinished)));
  return lines +
         fmt::format("to run {} again: {}\n", base::counted(unfinished.size(), "host"), command);
}

}  // namespace

std::string command_for(std::string_view command, const state::RunState& state,
                        const Context& context) {
  std::vector<std::string> words{"clushible", std::string(command),
                                 context.run.empty() ? state.run().id : context.run};
  words.insert(words.end(), context.flags.begin(), context.flags.end());
  return one_line(base::shell_join(words));
}

std::string owed_handlers_text(const state::RunState& state, base::Paint paint) {
  std::string lines;
  // A check changes nothing, so it leaves nothing to restart.
  if (state.run().check) return lines;
  for (const auto& [handler, hosts] : state.owed_handlers()) {
    lines += fmt::format("{}: handler [{}] was notified but never ran\n",
                         paint(Tone::strong, one_line(state.folded(hosts))),
                         one_line(state.tasks()[handler].label()));
  }
  for (const auto& [task, hosts] : state.unanswered_tasks()) {
    lines += fmt::format("{}: [{}] was cut off, and may have made a change without its handler\n",
                         paint(Tone::strong, one_line(state.folded(hosts))),
                         one_line(state.tasks()[task].label()));
  }
  return lines;
}

std::string recap_text(const state::RunState& state, const Context& context, base::Paint paint) {
  std::string out;
  const auto part = [&](std::string_view title, const std::string& lines) {
    if (!lines.empty()) out += fmt::format("{}\n{}\n", paint(Tone::strong, title), lines);
  };
  if (!context.live) part("Handlers still owed", owed_handlers_text(state, paint));
  part("Notices", notes_text(state, context, paint));
  part("Slowest tasks", slowest_text(state));
  part("Recap", states_text(state, context.live, paint));
  return out + totals_text(state, context) + next_text(state, context);
}

std::string text(const state::RunState& state, const Context& context, const Layout& layout) {
  auto out = results_text(state, context, layout);
  if (!out.empty()) out += '\n';
  return out += recap_text(state, context, layout.paint);
}

}  // namespace clushible::report
