#include "nodeset_input.hpp"

#include <algorithm>
#include <sstream>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/config/load.hpp"
#include "clushible/nodeset/shaping.hpp"
#include "clushible/selection/select.hpp"

namespace clushible::cli {
namespace {

enum class SetOperation : std::uint8_t { unite, exclude, intersect, toggle };

struct SetStep {
  SetOperation operation = SetOperation::unite;
  config::Selection operands;
};

// The parser leaves each operation among the operands, as its long flag and its value. Operands
// that stand side by side make one step.
std::vector<SetStep> steps_written(const std::vector<std::string>& words) {
  std::vector<SetStep> steps;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto operation = *word == "--exclude"        ? SetOperation::exclude
                           : *word == "--intersection" ? SetOperation::intersect
                           : *word == "--xor"          ? SetOperation::toggle
                                                       : SetOperation::unite;
    if (operation != SetOperation::unite) ++word;
    if (operation != SetOperation::unite || steps.empty() || steps.back().operation != operation) {
      steps.push_back({operation, {}});
    }
    for (const auto line : base::split(*word, '\n')) {
      steps.back().operands.targets.emplace_back(line);
    }
  }
  return steps;
}

std::vector<SetStep> steps_to_take(const config::CommandLine& line) {
  auto steps = steps_written(line.operands);
  auto flags = config::load_flags(line).selection;
  SetStep excluded{SetOperation::exclude, {.targets = std::exchange(flags.exclude, {})}};
  if (!excluded.operands.targets.empty()) steps.insert(steps.begin(), std::move(excluded));

  // Operations before the first operand are options, whose order does not count: -X comes last.
  const auto operand = std::ranges::find(steps, SetOperation::unite, &SetStep::operation);
  std::ranges::stable_sort(steps.begin(), operand, {}, &SetStep::operation);
  if (!flags.names_targets() && operand != steps.end()) {
    // Leading operations have no set to work on, so they move to the end. Dropping an exclusion
    // would widen the set.
    std::rotate(steps.begin(), operand, steps.end());
  } else {
    if (!flags.names_targets()) flags.targets = {"-"};
    steps.insert(steps.begin(), {SetOperation::unite, std::move(flags)});
  }

  std::ptrdiff_t readers = 0;
  for (const SetStep& step : steps) {
    readers += std::ranges::count(step.operands.targets, "-") +
               std::ranges::count(step.operands.hostfiles, "-");
  }
  if (readers > 1) {
    throw base::Error("standard input can be read only once; give the other set as an argument");
  }
  return steps;
}

nodeset::NodeSet unite_range_sets(const std::vector<std::string>& lines) {
  std::string ranges;
  for (const auto& line : lines) {
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      ranges.append(ranges.empty() || ranges.ends_with(',') ? "" : ",").append(word);
    }
  }
  return nodeset::parse_range_set(ranges);
}

}  // namespace

bool has_nodeset_input(const config::CommandLine& line) {
  return !line.operands.empty() || config::load_flags(line).selection.names_targets();
}

nodeset::NodeSet read_nodeset_input(const config::Settings& settings, groups::Resolver& resolver) {
  nodeset::NodeSet result;
  for (const auto& [operation, operands] : steps_to_take(settings.line)) {
    auto patterns = selection::read_patterns(operands).wanted;
    auto set = settings.nodeset.range_set           ? unite_range_sets(patterns)
               : operation == SetOperation::exclude ? resolver.parse_exclusions(patterns)
                                                    : parse_union(std::move(patterns), resolver);
    if (operation == SetOperation::unite) {
      result = result.empty() ? std::move(set) : result | set;
    } else {
      result = operation == SetOperation::exclude     ? result - set
               : operation == SetOperation::intersect ? result & set
                                                      : result ^ set;
    }
  }
  return result;
}

}  // namespace clushible::cli
