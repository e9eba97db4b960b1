#include "runs.hpp"

#include <fmt/core.h>

#include "clushible/nodeset/parse.hpp"
#include "order.hpp"
#include "syntax.hpp"

namespace clushible::nodeset {
namespace {

// Calls `visit(first, last, step)` with the places of each run. Several cuts name the same numbers;
// scripts compare the text, so this makes the cut that ClusterShell makes.
template <typename Visit>
void for_each_run(const Numbers& numbers, std::size_t autostep, Visit visit) {
  std::size_t width = 0;  // of the padded run that is being read, or 0
  // The distance from the number at `place` to the next; 0 if the two cannot share a range.
  const auto step_at = [&](std::size_t place) -> Number {
    if (place + 1 == numbers.size()) return 0;
    const std::string_view next = numbers[place + 1];
    if (next.size() > limits::number_length || numbers[place].size() > limits::number_length ||
        (width == 0 ? is_padded(next) : next.size() != width)) {
      return 0;
    }
    return value_of(next) - value_of(numbers[place]);
  };
  Number gap = 0;        // between the range before and this run
  bool resumed = false;  // this run starts with the last number of one that was too short
  for (std::size_t first = 0; first < numbers.size();) {
    if (!resumed) width = is_padded(numbers[first]) ? numbers[first].size() : 0;
    const Number step = step_at(first);
    // A number that would start a new step stands alone if it touches the range before it.
    const bool alone = step == 0 || (gap != 0 && step != gap && (gap == 1 || autostep == 1));
    std::size_t last = first;
    while (!alone && step_at(last) == step) ++last;
    const Number after = step_at(last);
    if (alone || step == 1 || (autostep != 0 && last - first + 1 >= autostep)) {
      visit(first, last, step);
      gap = after;
      resumed = false;
    } else {
      gap = 0;
      resumed = after != 0;
      if (resumed) --last;
      for (std::size_t place = first; place <= last; ++place) visit(place, place, step);
    }
    first = last + 1;
  }
}

}  // namespace

std::string join_runs(const Numbers& numbers, std::size_t autostep) {
  std::string text;
  for_each_run(numbers, autostep, [&](std::size_t first, std::size_t last, Number step) {
    text.append(first == 0 ? "" : ",").append(numbers[first]);
    if (last > first) text.append("-").append(numbers[last]);
    if (last > first && step > 1) text += fmt::format("/{}", step);
  });
  return text;
}

std::vector<Numbers> gapless_runs(const Numbers& numbers) {
  std::vector<Numbers> runs;
  for_each_run(numbers, 0, [&](std::size_t first, std::size_t last, Number) {
    runs.emplace_back(&numbers[first], &numbers[last] + 1);
  });
  return runs;
}

}  // namespace clushible::nodeset
