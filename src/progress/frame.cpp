#include "clushible/progress/frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "clushible/base/text.hpp"

namespace clushible::progress {
namespace {

using base::format_duration;
using base::Tone;
using events::HostId;
using state::RunState;
using Lines = std::vector<std::string>;

std::string brief(std::string_view text, std::size_t width) {
  return base::fitted(base::one_line(text.substr(0, 8 * width)), width);
}

// A node set that leaves room for the rest of its line.
std::string brief_hosts(const RunState& state, const std::vector<HostId>& hosts) {
  constexpr std::size_t width = 32;
  const auto folded = state.folded(hosts);
  return brief(folded, width) + (folded.size() > width ? fmt::format(" ({})", hosts.size()) : "");
}

// Whether the host has begun, in a process that still runs.
bool in_flight(const RunState& state, const state::Host& host) {
  return host.running() && host.attempt && !state.attempts()[*host.attempt].ended;
}

struct Tally {
  events::StateCounts ended{};
  std::size_t good = 0, bad = 0, running = 0, waiting = 0;
};

Tally tally(const RunState& state) {
  Tally sum;
  for (const auto& host : state.hosts()) {
    // A host's final state may arrive only when its batch ends, but a failed task shows at once.
    if (!host.ended && !host.failure) {
      ++(in_flight(state, host) ? sum.running : sum.waiting);
      continue;
    }
    const auto end =
        host.ended ? host.state : state_after(state.findings().all()[*host.failure].outcome);
    ++sum.ended[index(end)];
    ++(succeeded(end) ? sum.good : sum.bad);
  }
  return sum;
}

std::string counts_text(const Tally& sum, base::Paint paint) {
  Lines parts;
  const auto add = [&](std::size_t count, std::string_view word, Tone colour) {
    if (count > 0) parts.push_back(paint(colour, fmt::format("{} {}", count, word)));
  };
  for (const auto each : events::all_states) add(sum.ended[index(each)], name(each), tone(each));
  add(sum.running, "running", Tone::plain);
  add(sum.waiting, "waiting", Tone::plain);
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string times_text(const Estimate& guess, base::Millis now) {
  auto text = fmt::format("{}% in {}", static_cast<int>(guess.done * 100), format_duration(now));
  if (guess.left) text += fmt::format(", about {} left", format_duration(*guess.left));
  return text;
}

std::string bar(const Tally& sum, double done, std::size_t width, base::Paint paint) {
  const auto total = std::max<std::size_t>(sum.good + sum.bad + sum.running + sum.waiting, 1);
  // One failure among thousands still gets a cell.
  const auto bad = (sum.bad * width + total - 1) / total;
  const auto good = std::min(sum.good * width / total, width - bad);
  const auto reached = static_cast<std::size_t>(done * static_cast<double>(width));
  const auto begun = std::clamp(reached, good + bad, width) - good - bad;
  return fmt::format("[{}{}{}{}]", paint(Tone::green, std::string(good, '#')),
                     paint(Tone::red, std::string(bad, 'x')), std::string(begun, '='),
                     paint(Tone::faint, std::string(width - good - bad - begun, '.')));
}

Lines runner_lines(const RunState& state, base::Paint paint) {
  struct Load {
    std::size_t batches = 0, running = 0, done = 0;
  };
  std::map<std::string_view, Load> loads;
  std::vector<Load*> by_attempt;
  for (const auto& attempt : state.attempts()) {
    by_attempt.push_back(&loads[attempt.runner]);
    by_attempt.back()->batches += attempt.ended ? 0 : 1;
  }
  for (const auto& host : state.hosts()) {
    if (!host.attempt) continue;
    by_attempt[*host.attempt]->done += host.ended || host.failure ? 1 : 0;
    by_attempt[*host.attempt]->running += in_flight(state, host) && !host.failure ? 1 : 0;
  }
  std::size_t width = 0;
  for (const auto& runner : state.runners()) {
    width = std::max(width, brief(runner.runner, 24).size());
  }
  Lines lost;
  Lines alive;
  for (const auto& runner : state.runners()) {
    const auto label = "  " + base::padded(brief(runner.runner, 24), width + 2);
    const auto [batches, running, done] = loads[runner.runner];
    if (runner.lost) {
      lost.push_back(label + paint(Tone::red, "lost: ") + brief(runner.reason, 200));
    } else if (batches == 0) {
      alive.push_back(fmt::format("{}idle, {} done", label, done));
    } else {
      alive.push_back(fmt::format("{}{} in {}, {} done", label, base::counted(running, "host"),
                                  base::counted(batches, "batch"), done));
    }
  }
  lost.insert(lost.end(), alive.begin(), alive.end());
  return lost;
}

// A loop's own message only says that an item failed.
std::string complaint(const events::Detail& detail) {
  for (const auto& [label, outcome, message] : detail.items) {
    if (events::fatal(outcome)) return fmt::format("item {}: {}", label, message);
  }
  return detail.message;
}

// One line for each task and outcome, with the message of its first host.
Lines failure_lines(const RunState& state, std::size_t most, base::Paint paint) {
  struct Failed {
    const folding::Finding* first = nullptr;
    bool alike = true;
    std::vector<HostId> hosts;
  };
  std::map<std::pair<events::TaskId, events::Outcome>, Failed, std::greater<>> groups;
  for (HostId id = 0; id < state.hosts().size(); ++id) {
    const auto failure = state.hosts()[id].failure;
    if (!failure) continue;
    const auto* finding = &state.findings().all()[*failure];
    auto& group =
        groups.try_emplace({finding->task, finding->outcome}, Failed{finding}).first->second;
    group.alike = group.alike && group.first == finding;
    group.hosts.push_back(id);
  }
  Lines lines;
  for (const auto& [key, group] : groups) {
    auto& line = lines.emplace_back();
    if (lines.size() > most) continue;  // only counted
    const auto message = brief(complaint(group.first->folded.text()), 200);
    line = fmt::format("  {}: {} [{}]{}{}", brief_hosts(state, group.hosts),
                       paint(tone(key.second), name(key.second)),
                       brief(state.tasks()[key.first].label(), 40),
                       message.empty() ? ""
                       : group.alike   ? ": "
                                       : ", such as: ",
                       message);
  }
  return lines;
}

struct Wait {
  events::TaskId task = 0;
  base::Millis longest{0};
  std::vector<HostId> hosts;
};

// Hosts that have been in one task for about as long, the longest first.
std::vector<Wait> waits(const RunState& state, base::Millis now) {
  std::vector<HostId> busy;
  for (HostId id = 0; id < state.hosts().size(); ++id) {
    if (state.hosts()[id].running() && state.hosts()[id].task) busy.push_back(id);
  }
  std::ranges::stable_sort(busy, {}, [&](HostId id) { return state.hosts()[id].since; });
  std::vector<Wait> all;
  std::map<events::TaskId, std::size_t> latest;
  for (const auto id : busy) {
    const auto& host = state.hosts()[id];
    const auto task = host.task.value_or(0);
    const auto time = std::max(now - host.since, base::Millis{0});
    const auto known = latest.find(task);
    if (known == latest.end() || time + base::Millis{2000} < all[known->second].longest / 2) {
      latest[task] = all.size();
      all.push_back({task, time});
    }
    all[latest[task]].hosts.push_back(id);
  }
  return all;
}

Lines wait_lines(const RunState& state, base::Millis now, std::size_t most) {
  Lines lines;
  for (const auto& [task, longest, hosts] : waits(state, now)) {
    if (lines.size() == most) break;
    lines.push_back(fmt::format("  {:>6}  {} [{}]", format_duration(longest),
                                brief_hosts(state, hosts),
                                brief(state.tasks()[task].label(), 200)));
  }
  return lines;
}

}  // namespace

Lines frame(const RunState& state, Moment moment, Window window, base::Paint paint) {
  const auto sum = tally(state);
  const auto guess = estimate(state, moment);
  constexpr std::size_t times_width = 36;
  const auto bar_width =
      std::min<std::size_t>(window.width - std::min(window.width, times_width), 50);
  Lines lines{(bar_width >= 8 ? bar(sum, guess.done, bar_width, paint) + " " : "") +
                  times_text(guess, moment.now),
              counts_text(sum, paint)};

  constexpr std::size_t max_listed = 5;
  struct Part {
    std::string_view title;
    Lines lines;
    std::size_t wanted = 0, given = 0;
  };
  std::array parts{Part{"Runners", runner_lines(state, paint), SIZE_MAX},
                   Part{"Failures", failure_lines(state, max_listed, paint), max_listed},
                   Part{"Waiting for", wait_lines(state, moment.now, max_listed), max_listed}};
  // The parts take turns at the lines that are left, the last first. A title costs one too.
  auto room = window.height - std::min(window.height, lines.size());
  for (bool grew = true; std::exchange(grew, false);) {
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
      const std::size_t cost = part->given == 0 ? 2 : 1;
      if (room < cost || part->given == std::min(part->wanted, part->lines.size())) continue;
      room -= cost;
      ++part->given;
      grew = true;
    }
  }
  for (const auto& [title, listed, wanted, given] : parts) {
    if (given == 0) continue;
    const auto share =
        given < listed.size() ? fmt::format(" ({} of {})", given, listed.size()) : "";
    lines.push_back(paint(Tone::strong, title) + share);
    lines.insert(lines.end(), listed.begin(), listed.begin() + static_cast<std::ptrdiff_t>(given));
  }
  lines.resize(std::min(lines.size(), window.height));
  for (auto& line : lines) line = base::fitted(line, window.width);
  return lines;
}

std::string plain_line(const RunState& state, Moment moment) {
  auto line = fmt::format("{}: {}", times_text(estimate(state, moment), moment.now),
                          counts_text(tally(state), {}));
  if (const auto all = waits(state, moment.now); !all.empty()) {
    line +=
        fmt::format("; {} in [{}] for {}", brief_hosts(state, all[0].hosts),
                    brief(state.tasks()[all[0].task].label(), 60), format_duration(all[0].longest));
  }
  return line;
}

Lines running_lines(const RunState& state, base::Millis now) {
  Lines lines;
  const auto add = [&](const std::vector<HostId>& hosts, std::string_view doing) {
    if (!hosts.empty()) {
      lines.push_back(fmt::format("{}: {}", base::one_line(state.folded(hosts)), doing));
    }
  };
  for (const auto& [task, longest, hosts] : waits(state, now)) {
    add(hosts, fmt::format("in [{}] for {}", brief(state.tasks()[task].label(), 200),
                           format_duration(longest)));
  }
  std::vector<HostId> between;
  std::vector<HostId> starting;
  for (HostId id = 0; id < state.hosts().size(); ++id) {
    const auto& host = state.hosts()[id];
    if (!in_flight(state, host) || host.task || host.failure) continue;
    (host.started ? between : starting).push_back(id);
  }
  add(between, "between tasks");
  add(starting, "starting");
  return lines;
}

}  // namespace clushible::progress
