#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "clushible/base/text.hpp"
#include "clushible/folding/task_names.hpp"
#include "clushible/report/entries.hpp"
#include "clushible/report/facts.hpp"
#include "clushible/report/text.hpp"
#include "line_diff.hpp"

namespace clushible::report {
namespace {

using base::Tone;

constexpr std::size_t max_variants = 50;
constexpr std::size_t longest_text = std::size_t{64} << 10;
constexpr std::size_t longest_inline = 200;
constexpr std::array<std::string_view, 4> commands{"command", "shell", "raw", "script"};

Tone diff_tone(std::string_view line) {
  if (line.starts_with("--- ") || line.starts_with("+++ ")) return Tone::faint;
  if (line.starts_with("@@")) return Tone::cyan;
  return line.starts_with('+') ? Tone::green : line.starts_with('-') ? Tone::red : Tone::plain;
}

class ResultsWriter {
 public:
  ResultsWriter(const state::RunState& state, const Context& context, const Layout& layout)
      : state_(state), context_(context), layout_(layout), paint_(layout.paint) {}

  std::string write() && {
    const auto all = entries(state_);
    const auto& run = state_.run();
    if (!run.facts.empty()) {
      out_ = facts_text(state_, layout_);
    } else if (!run.module.empty()) {
      section(all, Section::output, "");
      section(all, Section::change, "");
    } else {
      section(all, Section::output, "Output");
      section(all, Section::change, run.check ? "Changes that would be made" : "Changes");
    }
    section(all, Section::warning, "Warnings");
    section(all, Section::tolerated, "Rescued and ignored errors");
    section(all, Section::failure, "Failures");
    for (const auto& group : unfinished_hosts(state_, context_.live)) add(group);
    return std::move(out_);
  }

 private:
  void section(const std::vector<Entry>& all, Section wanted, std::string_view heading) {
    title_ = heading;
    for (auto entry = all.begin(); entry != all.end();) {
      // The results of one task that there is no room for.
      std::map<events::Outcome, std::vector<const Entry*>> rest;
      const auto task = entry->finding->task;
      const Entry* common = nullptr;
      for (; entry != all.end() && entry->finding->task == task; ++entry) {
        if (entry->section != wanted) continue;
        const bool room =
            layout_.whole || !layout_.collate || entry->rank < max_variants || is_answer(*entry);
        if (room && !entry->finding->omitted) {
          add(*entry, common);
          if (common == nullptr) common = &*entry;
        } else {
          rest[entry->finding->outcome].push_back(&*entry);
        }
      }
      for (const auto& [outcome, others] : rest) add_rest(others);
    }
  }

  bool is_answer(const Entry& entry) const {
    return !state_.run().module.empty() && entry.section <= Section::change;
  }

  // By default under the name that stands for all its hosts.
  std::string task_label(events::TaskId id, const std::string& shown = {}) const {
    const auto& task = state_.tasks()[id];
    return fmt::format(
        "[{}{}]", task.handler ? "handler: " : "",
        base::one_line(base::abridged(shown.empty() ? title(task) : shown, longest_inline)));
  }

  std::string heading(const folding::Finding& finding, const std::string& shown = {}) const {
    const auto word = finding.warning ? paint_(Tone::magenta, "warning")
                                      : paint_(tone(finding.outcome), name(finding.outcome));
    return word + " " + task_label(finding.task, shown);
  }

  // As `clush -b` has it, a command's output follows its hosts at once.
  std::string answer(const Entry& entry, const events::Detail& detail) const {
    const auto outcome = entry.finding->outcome;
    const auto word = paint_(tone(outcome), name(outcome));
    const auto remark = entry.unlike > 0 ? unlike_text(entry.unlike, paint_) : "";
    const auto text = body(detail);
    const auto& action = state_.tasks()[entry.finding->task].action;
    if (std::ranges::count(commands, action) == 0) return word + remark + text;
    if (text.starts_with(": ")) {
      const auto end = text.find('\n');
      return text.substr(2, end - 2) + remark + text.substr(end);
    }
    if (!text.starts_with(':')) return paint_(Tone::faint, "(no output)") + remark + text;
    return word + remark + text;
  }

  // Under --diff, an odd answer of several lines is shown as what sets it apart.
  events::Detail against(const Entry* common, events::Detail odd) const {
    const bool wants_diff = std::ranges::count(state_.run().replay, "--diff") != 0;
    if (common == nullptr || !wants_diff || !layout_.collate || odd.message.empty()) return odd;
    const std::string usual = common->finding->folded.text().message;
    if (base::trim(usual).find('\n') == std::string_view::npos) return odd;
    const std::string hunks = line_diff(usual, odd.message);
    if (hunks.empty()) return odd;
    odd.message = "differs from " + base::abridged(common->folded, longest_inline / 2);
    odd.diff.insert(0, hunks);
    return odd;
  }

  std::string shown(std::string_view text) const {
    while (text.ends_with('\n') || text.ends_with('\r')) text.remove_suffix(1);
    return layout_.whole ? std::string(text) : base::abridged(text, longest_text);
  }

  std::string indented(std::string_view text, std::size_t depth, bool diff = false) const {
    if (text.empty()) return {};
    std::string lines;
    const auto kept = shown(text);
    for (auto line : base::split(kept, '\n')) {
      // In a diff, a carriage return may be the whole change.
      if (!diff && line.ends_with('\r')) line.remove_suffix(1);
      lines.append(line.empty() ? 0 : depth, ' ');
      lines += paint_(diff ? diff_tone(line) : Tone::plain, base::printable(line)) + '\n';
    }
    return lines;
  }

  // Ends a line with a short message, or puts a long one under it.
  std::string ending(std::string_view message, std::size_t depth) const {
    const auto text = base::trim(message);
    if (text.empty()) return "\n";
    const bool fits = text.size() <= longest_inline && text.find('\n') == std::string_view::npos;
    return fits ? ": " + base::printable(text) + '\n' : ":\n" + indented(message, depth);
  }

  std::string body(const events::Detail& detail) const {
    auto text = ending(detail.message, 4);
    for (const auto& [label, outcome, message] : detail.items) {
      text +=
          fmt::format("    {} (item={}){}", paint_(tone(outcome), name(outcome)),
                      base::one_line(base::abridged(label, longest_inline)), ending(message, 8));
    }
    return text + indented(detail.diff, 4, true);
  }

  // `text` is given the name to use for a host's own.
  void block(const std::vector<events::HostId>& hosts, const std::string& folded, auto&& text) {
    if (!title_.empty()) out_ += (out_.empty() ? "" : "\n") + paint_(Tone::strong, title_) + '\n';
    title_ = {};
    const auto under = [&](const std::string& names, std::size_t count, const std::string& said) {
      const auto label = paint_(Tone::strong, base::one_line(names));
      constexpr std::string_view rule = "---------------";
      out_ += layout_.coll_header || !layout_.collate
                  ? fmt::format("{}: {}", label, said)
                  : fmt::format("{0}\n{1}{2}\n{0}\n{3}", rule, label,
                                count > 1 ? fmt::format(" ({})", count) : "", said);
    };
    if (layout_.collate) return under(folded, hosts.size(), text("<host>"));
    for (const auto host : hosts) under(state_.name(host), 1, text(state_.name(host)));
  }

  // `common` is the most common result of the same task and section, unless this is that one.
  void add(const Entry& entry, const Entry* common) {
    const auto& finding = *entry.finding;
    const auto remark = entry.unlike > 0 ? unlike_text(entry.unlike, paint_) : "";
    const auto shared = shown_title(state_, finding.task, entry.name, entry.hosts);
    const auto& path = state_.tasks()[finding.task].path;
    const bool blamed = entry.section == Section::failure && !path.empty() &&
                        finding.outcome != events::Outcome::unreachable;
    const auto place =
        blamed ? "    " + paint_(Tone::faint, "at " + base::one_line(path)) + '\n' : "";
    block(entry.hosts, entry.folded, [&](std::string_view own_name) {
      const auto detail = finding.folded.text(own_name);
      if (is_answer(entry)) return answer(entry, against(common, detail));
      const bool is_own = !layout_.collate && !entry.name.empty();
      const auto shown = is_own ? folding::spell_pattern(entry.name, own_name) : shared;
      return heading(finding, finding.warning ? "" : shown) + remark + body(detail) + place;
    });
  }

  void add_rest(const std::vector<const Entry*>& rest) {
    std::vector<events::HostId> hosts;
    for (const auto* entry : rest) {
      hosts.insert(hosts.end(), entry->hosts.begin(), entry->hosts.end());
    }
    auto text = heading(*rest.front()->finding) + " in other ways";
    if (context_.recorded) {
      text += fmt::format("; see {} --host NAME", command_for("show", state_, context_));
    }
    block(hosts, state_.folded(hosts), [&](std::string_view) { return text + '\n'; });
  }

  void add(const UnfinishedHosts& group) {
    const auto text = paint_(tone(group.state), name(group.state)) +
                      (group.task ? " " + task_label(*group.task) : "") + ending(group.reason, 4);
    block(group.hosts, state_.folded(group.hosts),
          [&](std::string_view) -> const std::string& { return text; });
  }

  const state::RunState& state_;
  const Context& context_;
  const Layout& layout_;
  base::Paint paint_;
  std::string_view title_;  // written before the first block under it
  std::string out_;
};

}  // namespace

std::string results_text(const state::RunState& state, const Context& context,
                         const Layout& layout) {
  return ResultsWriter(state, context, layout).write();
}

}  // namespace clushible::report
