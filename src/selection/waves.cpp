#include "clushible/selection/waves.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"

namespace clushible::selection {
namespace {

// Splits at commas and blanks, except inside brackets.
std::vector<std::string> wave_terms(const std::string& list) {
  std::vector<std::string> terms(1);
  bool is_in_brackets = false;
  for (const char c : list) {
    is_in_brackets = c == '[' || (is_in_brackets && c != ']');
    if (!is_in_brackets && std::string_view(", \t\r\n").find(c) != std::string_view::npos) {
      terms.emplace_back();
    } else {
      terms.back() += c;
    }
  }
  std::erase(terms, "");
  return terms;
}

std::vector<std::string> groups_matching(const std::string& source, const std::string& pattern,
                                         nodeset::GroupResolver& resolver) {
  if (pattern.find_first_of("*?") == std::string::npos) return nodeset::parse(pattern).names();
  std::vector<std::string> names = resolver.list(source).names;
  std::erase_if(names, [&](const std::string& name) {
    return ::fnmatch(pattern.c_str(), name.c_str(), 0) != 0;
  });
  std::ranges::sort(names, [](const std::string& left, const std::string& right) {
    return ::strverscmp(left.c_str(), right.c_str()) < 0;
  });
  return names;
}

void check_cover(const std::vector<Wave>& waves, const nodeset::NodeSet& targets) {
  std::set<std::string_view> covered;
  for (const Wave& wave : waves) {
    for (const std::string& host : wave.hosts.members()) {
      if (covered.insert(host).second) continue;
      const Wave& first =
          *std::ranges::find_if(waves, [&](const Wave& each) { return each.hosts.contains(host); });
      const auto both = first.hosts & wave.hosts;
      throw base::Error(
          "{} {} in two waves, @{} and @{}; name groups that share no target, or leave {} out "
          "with -x",
          fold(both), both.size() == 1 ? "is" : "are", first.group, wave.group,
          both.size() == 1 ? "it" : "them");
    }
  }
  std::vector<std::string> left = targets.members();
  std::erase_if(left, [&](const std::string& host) { return covered.contains(host); });
  if (!left.empty()) {
    throw base::Error("{} {} in no group of --waves; add a group, or leave {} out with -x",
                      nodeset::fold(left), left.size() == 1 ? "is" : "are",
                      left.size() == 1 ? "it" : "them");
  }
}

}  // namespace

std::vector<Wave> select_waves(const std::vector<std::string>& lists,
                               const nodeset::NodeSet& targets, nodeset::GroupResolver& resolver) {
  std::vector<Wave> waves;
  std::set<std::string> seen;
  for (const std::string& list : lists) {
    for (const std::string& term : wave_terms(list)) {
      if (!term.starts_with('@') || term.find_first_of("!&^") != std::string::npos) {
        throw base::Error("--waves takes groups, such as '@rack*' or @rack1,@rack2, and not '{}'",
                          term);
      }
      const auto colon = term.find(':');
      const std::string prefix = term.substr(0, colon == std::string::npos ? 1 : colon + 1);
      const std::string source = colon == std::string::npos ? "" : term.substr(1, colon - 1);
      const auto groups = groups_matching(source, term.substr(prefix.size()), resolver);
      if (groups.empty()) {
        throw base::Error("--waves: no group matches '{}'; 'clushible nodeset -l' lists them",
                          term);
      }
      for (const std::string& group : groups) {
        if (!seen.insert(prefix + group).second) continue;
        auto hosts = nodeset::parse(prefix + group, resolver) & targets;
        if (!hosts.empty()) waves.push_back({group, std::move(hosts)});
      }
    }
  }
  check_cover(waves, targets);
  return waves;
}

}  // namespace clushible::selection
