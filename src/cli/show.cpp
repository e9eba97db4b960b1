// `clushible show`: the report of an earlier run, from its journal, whole or narrowed.
#include <unistd.h>

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/journal/reader.hpp"
#include "clushible/journal/store.hpp"
#include "clushible/nodeset/parse.hpp"
#include "clushible/report/formats.hpp"
#include "clushible/report/table.hpp"
#include "clushible/report/whole_results.hpp"
#include "clushible/rollout/reporting.hpp"
#include "clushible/selection/recorded.hpp"
#include "clushible/selection/sources.hpp"
#include "clushible/state/narrowing.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::cli {
namespace {

void for_each_result(const state::RunState& state, const report::Context& context, auto&& visit) {
  context.read_journal([&](const events::Event& event) {
    const auto* result = std::get_if<events::TaskFinished>(&event.what);
    if (result != nullptr && result->host < state.hosts().size() &&
        result->task < state.tasks().size()) {
      visit(*result);
    }
  });
}

// By TaskId; empty if every task is wanted.
std::vector<bool> tasks_named(const state::RunState& state, const report::Context& context,
                              const std::string& text) {
  std::vector<bool> wanted;
  if (text.empty()) return wanted;
  const auto part = base::lower_case(text);
  const auto fits = [&](const std::string& name) {
    return base::lower_case(name).find(part) != std::string::npos;
  };
  bool names_differ = false;
  for (const auto& task : state.tasks()) {
    wanted.push_back(fits(task.name) || fits(task.shown_name));
    names_differ = names_differ || task.shown_name != task.pattern ||
                   task.shown_name.find("<...>") != std::string::npos;
  }
  if (names_differ) {
    for_each_result(state, context, [&](const events::TaskFinished& result) {
      if (!wanted[result.task]) wanted[result.task] = fits(result.detail.shown_name);
    });
  }
  if (std::ranges::count(wanted, true) == 0) {
    throw base::Error("no task of run {} has '{}' in its name", state.run().id, text);
  }
  return wanted;
}

nodeset::NodeSet hosts_named(const config::Settings& settings, const state::RunState& state) {
  nodeset::NodeSet targets(state.run().targets);
  if (settings.view.hosts.empty()) return targets;
  auto resolver = selection::make_resolver(settings, false);
  const auto named = nodeset::parse_union(settings.view.hosts, resolver);
  if ((named & targets).empty()) {
    throw base::Error("'{}' is not among the targets of run {}", fold(named), state.run().id);
  }
  return named;
}

std::vector<events::HostId> hosts_shown(const config::Settings& settings,
                                        const journal::Recorded& run,
                                        const report::Context& context,
                                        const std::vector<bool>& tasks) {
  const auto& state = run.state;
  const auto states = selection::states_listed(settings.view.states);
  std::vector<bool> touched(state.hosts().size(), tasks.empty());
  if (!tasks.empty()) {
    for (const auto& group : state.findings().groups()) {
      for (const auto id : group.hosts) touched[id] = touched[id] || tasks[group.finding->task];
    }
    if (settings.view.full) {
      for_each_result(state, context, [&](const events::TaskFinished& result) {
        if (tasks[result.task] && !result.detail.result.empty()) touched[result.host] = true;
      });
    }
  }
  const auto named = hosts_named(settings, state);
  std::vector<events::HostId> shown;
  for (events::HostId id = 0; id < state.hosts().size(); ++id) {
    const auto& host = state.hosts()[id];
    // A host that is still at work is not `lost`, though it would be if the run died now.
    const bool in_state =
        states.empty() || (std::ranges::count(states, host.state) > 0 && (host.ended || !run.live));
    const bool hung_there = host.task && !tasks.empty() && tasks[*host.task];
    if (in_state && (touched[id] || hung_there) && named.contains(state.name(id))) {
      shown.push_back(id);
    }
  }
  return shown;
}

struct Narrowed {
  state::RunState state;
  std::vector<report::Row> steps{{"AT", "TOOK", "OUTCOME", "TASK"}};  // if there is one host
};

Narrowed narrowed(const std::filesystem::path& path, const state::RunState& whole,
                  const std::vector<events::HostId>& hosts, const std::vector<bool>& tasks,
                  base::Paint paint) {
  Narrowed part;
  auto& state = part.state;
  state.focus_on(tasks);
  const state::Narrowing narrow(whole, hosts);
  journal::Reader(path).read([&](const events::Event& original) {
    const auto event = narrow(original);
    if (!event) return;
    const auto* result = std::get_if<events::TaskFinished>(&event->what);
    if (result != nullptr && state.hosts().size() == 1 && state.in_focus(result->task)) {
      const auto& host = state.hosts()[0];
      const auto began = host.task == result->task ? host.since : event->at;
      const auto& shown = result->detail.shown_name;
      part.steps.push_back(
          {base::format_duration(began), base::format_duration(event->at - began),
           paint(tone(result->outcome), name(result->outcome)),
           base::one_line(shown.empty() ? state.tasks()[result->task].name : shown)});
    }
    state.apply(*event);
  });
  for (const auto& notice : whole.notices()) state.apply({whole.elapsed(), notice});
  return part;
}

}  // namespace

int show_run(const config::Settings& settings) {
  for (const auto& file : settings.report.files) report::check_file(file);
  const auto& operands = settings.line.operands;
  const auto path = selection::find_run(settings, operands.empty() ? "" : operands[0]);
  auto run = journal::replay(path);
  auto context = rollout::context_for(settings);
  context.live = run.live;
  context.read_journal = [&](const auto& sink) { journal::Reader(path).read(sink); };
  context.has_whole_results = settings.view.full;
  if (path != journal::Store(settings.journal).journal_of(run.state.run().id)) context.run = path;
  auto layout = rollout::layout_for(settings, STDOUT_FILENO);

  const auto& view = settings.view;
  std::string steps;
  if (!view.hosts.empty() || !view.states.empty() || !view.task.empty()) {
    const auto tasks = tasks_named(run.state, context, view.task);
    auto part =
        narrowed(path, run.state, hosts_shown(settings, run, context, tasks), tasks, layout.paint);
    context.whole_run = false;
    layout.whole = layout.whole || !view.hosts.empty() || !view.task.empty();
    if (part.steps.size() > 1) steps = report::table(part.steps) + '\n';
    run.state = std::move(part.state);
  }

  const auto errors = rollout::write_reports(settings, run.state, context);
  if (view.bare) {
    sys::print(base::one_line(nodeset::fold(run.state.run().targets)) + '\n');
  } else if (run.state.hosts().empty()) {
    sys::say(fmt::format("no host of run {} fits", run.state.run().id));
  } else if (view.full) {
    const auto results = report::results_text(run.state, context, layout);
    sys::print(steps + results + (results.empty() ? "" : "\n") +
               report::whole_results_text(run.state, context, layout.paint) + '\n' +
               report::recap_text(run.state, context, layout.paint));
  } else if (!settings.report.quiet || run.state.exit_status() != 0) {
    sys::print(steps + report::text(run.state, context, layout));
  }
  for (const auto& error : errors) sys::say(error);
  return errors.empty() ? 0 : 1;
}

}  // namespace clushible::cli
