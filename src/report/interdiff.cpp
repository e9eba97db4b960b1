#include "clushible/report/interdiff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "clushible/base/text.hpp"

namespace clushible::report {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t lines_of_context = 3;
constexpr std::string_view gap = "@@";

struct FileDiff {
  std::string before, after;  // its two headers; empty for a module's own words
  Lines lines;
};

std::vector<FileDiff> files_of(std::string_view diff) {
  std::vector<FileDiff> files;
  const auto lines = base::split(diff, '\n');
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (lines[at].starts_with("--- before") && at + 1 < lines.size() &&
        lines[at + 1].starts_with("+++ after")) {
      files.push_back({std::string(lines[at]), std::string(lines[at + 1])});
      ++at;
    } else if (!lines[at].empty()) {
      (files.empty() ? files.emplace_back() : files.back()).lines.emplace_back(lines[at]);
    }
  }
  return files;
}

bool is_edit(const std::string& line) {
  return !line.starts_with(' ') && !line.starts_with(gap) && !line.starts_with('\\');
}

std::string undone(std::string line) {
  line[0] = line[0] == '+' ? '-' : '+';
  return line;
}

Lines near_edits(const Lines& lines) {
  Lines kept;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const auto from =
        lines.begin() + static_cast<std::ptrdiff_t>(at - std::min(at, lines_of_context));
    const auto to = lines.begin() +
                    static_cast<std::ptrdiff_t>(std::min(lines.size(), at + lines_of_context + 1));
    if (std::any_of(from, to, is_edit) && !lines[at].starts_with(gap)) {
      kept.push_back(lines[at]);
    } else if (!kept.empty() && kept.back() != gap) {
      kept.emplace_back(gap);
    }
  }
  if (!kept.empty() && kept.back() == gap) kept.pop_back();
  return kept;
}

Lines beyond(const Lines& first, const Lines& second) {
  std::multiset<std::string> unmatched;
  std::ranges::copy_if(first, std::inserter(unmatched, unmatched.end()), is_edit);
  const auto take = [&](const std::string& line) { return !unmatched.extract(line).empty(); };
  Lines lines;
  for (const std::string& line : second) {
    if (!is_edit(line) || !take(line)) {
      lines.push_back(line);
    } else if (line.starts_with('+')) {
      lines.push_back(' ' + line.substr(1));
    }
  }
  Lines taken_back;
  for (const std::string& line : first) {
    if (take(line) && (line[0] == '+' || line[0] == '-')) taken_back.push_back(undone(line));
  }
  lines.insert(std::ranges::find_if(lines, is_edit), taken_back.begin(), taken_back.end());
  lines = near_edits(lines);
  // The same lines may have come in another order.
  return lines.empty() && first != second && first.size() == second.size() ? second : lines;
}

}  // namespace

std::string interdiff(std::string_view first, std::string_view second) {
  std::vector<FileDiff> earlier = files_of(first);
  std::string text;
  const auto add = [&](const FileDiff& file, const Lines& lines) {
    if (lines.empty()) return;
    if (!file.before.empty()) text += fmt::format("{}\n{}\n", file.before, file.after);
    text += fmt::format("{}\n", fmt::join(lines, "\n"));
  };
  for (const FileDiff& file : files_of(second)) {
    auto same = std::ranges::find_if(earlier, [&](const FileDiff& other) {
      return other.before == file.before && other.lines == file.lines;
    });
    if (same == earlier.end()) same = std::ranges::find(earlier, file.before, &FileDiff::before);
    add(file, same == earlier.end() ? file.lines : beyond(same->lines, file.lines));
    if (same != earlier.end()) earlier.erase(same);
  }
  for (const FileDiff& file : earlier) add(file, beyond(file.lines, {}));
  return text;
}

}  // namespace clushible::report
