// What differs between the checks of two commits: drift that both find is left out.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "clushible/base/style.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::report {

// One check, with each host's own results, which a run's state folds and may leave out.
class Check {
 public:
  struct Result {
    events::TaskId task = 0;
    const std::string* diff = nullptr;
    std::vector<std::string> items;  // the labels of those that would change
    std::string digest;              // of its arguments and its content, secrets included
  };

  Check() = default;
  Check(const Check&) = delete;
  Check& operator=(const Check&) = delete;

  void add(const events::Event& event);

  const state::RunState& state() const { return state_; }
  const std::vector<Result>& changes(events::HostId host) const { return changes_[host]; }
  // The tasks that it had to skip, with their hosts.
  const std::map<events::TaskId, std::set<events::HostId>>& unjudged() const { return unjudged_; }

 private:
  state::RunState state_;
  std::set<std::string> diffs_;
  std::vector<std::vector<Result>> changes_;  // by host
  std::map<events::TaskId, std::set<events::HostId>> unjudged_;
};

struct Impact {
  struct Block {
    std::string hosts, heading, text;  // the first two are one line
  };
  struct Part {
    std::string title;
    std::vector<Block> blocks;
  };

  std::string summary;  // in our own words
  std::vector<Part> parts;
  bool changes = false, breaks = false, is_incomplete = false;
};

// `spared` are the hosts that the commit cannot reach, which have not been checked.
Impact impact_of(const Check& base, const Check& commit, const std::vector<std::string>& spared);

// `range` names the two commits.
std::string impact_text(const Impact& impact, const std::string& range, base::Paint paint);
// A comment for a pull request. All that comes from a node or a playbook stands in code blocks.
constexpr std::size_t longest_comment = 60'000;
std::string impact_markdown(const Impact& impact, const std::string& range);

}  // namespace clushible::report
