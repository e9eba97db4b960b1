#include "clushible/report/whole_results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <unordered_map>

#include "clushible/base/digest.hpp"
#include "clushible/base/text.hpp"
#include "clushible/folding/stencil.hpp"
#include "clushible/folding/task_names.hpp"
#include "clushible/report/entries.hpp"
#include "json_values.hpp"

namespace clushible::report {
namespace {

class Collector {
 public:
  Collector(const state::RunState& state, std::size_t budget) : state_(state), budget_(budget) {
    for (events::HostId id = 0; id < state.hosts().size(); ++id) ids_[state.name(id)] = id;
  }

  void add(const events::Event& event) {
    if (const auto* run = std::get_if<events::RunStarted>(&event.what)) targets_ = run->targets;
    const auto* result = std::get_if<events::TaskFinished>(&event.what);
    if (result == nullptr || result->detail.result.empty() || result->host >= targets_.size() ||
        !state_.in_focus(result->task)) {
      return;
    }
    if (const auto id = ids_.find(targets_[result->host]); id != ids_.end()) {
      add(id->second, *result);
    }
  }

  WholeResults finish() && {
    for (auto& result : found_.kept) {
      std::ranges::sort(result.hosts);
      result.hosts.erase(std::unique(result.hosts.begin(), result.hosts.end()), result.hosts.end());
      result.name = shown_title(state_, result.task, result.name, result.hosts);
    }
    std::ranges::stable_sort(found_.kept, {}, &WholeResult::task);
    return std::move(found_);
  }

 private:
  void add(events::HostId host, const events::TaskFinished& result) {
    const std::string& json = result.detail.result;
    const auto stencil = folding::stencil_of({.result = json}, state_.name(host));
    const std::tuple key{result.task, result.outcome,
                         base::digest(stencil ? stencil->detail.result : json)};
    const auto name = folding::name_pattern(result.detail.shown_name,
                                            state_.tasks()[result.task].name, state_.name(host));
    if (const auto place = places_.find(key); place != places_.end()) {
      WholeResult& known = found_.kept[place->second];
      known.hosts.push_back(host);
      known.name = folding::common_pattern(known.name, name);
      return;
    }
    auto& spent = spent_.at(events::fatal(result.outcome) ? 1 : 0);
    if (spent + json.size() > budget_) {
      ++found_.left_out;
      return;
    }
    spent += json.size() + sizeof(WholeResult);
    places_[key] = found_.kept.size();
    found_.kept.push_back({result.task, result.outcome, name, {host}, host, json});
  }

  const state::RunState& state_;
  std::size_t budget_;
  std::array<std::size_t, 2> spent_{};
  std::vector<std::string> targets_;  // of the whole run
  std::unordered_map<std::string_view, events::HostId> ids_;
  std::map<std::tuple<events::TaskId, events::Outcome, std::uint64_t>, std::size_t> places_;
  WholeResults found_;
};

// Ends the line of a key or a dash.
void add_outline(const Json& value, const std::string& indent, std::string& out) {
  if (value.is_structured() && !value.empty()) {
    out += '\n';
    for (const auto& [key, part] : value.items()) {
      out += indent + (value.is_array() ? "-" : base::one_line(key) + ':');
      add_outline(part, indent + "  ", out);
    }
    return;
  }
  const bool is_text = value.is_string() && !value.get_ref<const std::string&>().empty();
  const auto text = is_text ? value.get<std::string>() : dumped(value);
  if (text.find('\n') == std::string::npos) {
    out += ' ' + text + '\n';
    return;
  }
  out += " |\n";
  std::string_view rest = text;
  if (rest.ends_with('\n')) rest.remove_suffix(1);
  for (auto line : base::split(rest, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    out.append(line.empty() ? "" : indent).append(line) += '\n';
  }
}

}  // namespace

WholeResults whole_results(const state::RunState& state, const Context& context,
                           std::size_t budget) {
  Collector collector(state, budget);
  if (context.read_journal) {
    context.read_journal([&](const events::Event& event) { collector.add(event); });
  }
  return std::move(collector).finish();
}

std::string outline(const std::string& json) {
  std::string out;
  add_outline(parsed_or_text(json), "", out);
  return out.substr(1, out.size() - 2);
}

std::string whole_results_text(const state::RunState& state, const Context& context,
                               base::Paint paint) {
  const auto [kept, left_out] = whole_results(state, context, std::size_t{256} << 20);
  auto out = paint(base::Tone::strong, "Whole results") + '\n';
  for (const auto& result : kept) {
    out += fmt::format(
        "{}: {} [{}]", paint(base::Tone::strong, base::one_line(state.folded(result.hosts))),
        paint(tone(result.outcome), name(result.outcome)), base::one_line(result.name));
    if (result.hosts.size() > 1) out += ", as on " + base::one_line(state.name(result.sample));
    out += '\n';
    const auto lines = base::printable(outline(result.json));
    for (const auto line : base::split(lines, '\n')) {
      out.append(line.empty() ? 0 : 4, ' ').append(line) += '\n';
    }
  }
  if (left_out > 0) {
    out += fmt::format("{} left out; narrow with --host or --task\n",
                       base::counted(left_out, "more result"));
  } else if (kept.empty()) {
    out +=
        "none was kept: a run keeps those of failures, or more with --keep-results, and none "
        "under no_log\n";
  }
  return out;
}

}  // namespace clushible::report
