// Two steps: `Planner` looks up every group and counts the names, and `evaluate` makes them.
#include "clushible/nodeset/parse.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <unordered_set>
#include <utility>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "syntax.hpp"

namespace clushible::nodeset {
namespace {

struct Plan;

struct Operand {
  Term term;
  std::vector<Plan*> groups;  // what a group term names, or all that a wildcard may match
};

struct Size {
  std::size_t names = 0, bytes = 0;

  void add(Size more) {
    names += more.names;
    bytes += more.bytes;
    if (names > limits::names) {
      throw base::Error("the node set mentions more than the limit of {} names", limits::names);
    }
    if (bytes > limits::bytes) {
      throw base::Error("the node set's names exceed the limit of {} bytes", limits::bytes);
    }
  }
};

// A group, or the whole input.
struct Plan {
  Members members;
  std::vector<std::vector<Operand>> expressions;  // of the patterns that are more than a name
  Size size;
  std::optional<NodeSet> value;
};

bool is_plain_name(std::string_view pattern) {
  return !pattern.empty() && pattern.size() <= limits::name_length &&
         std::ranges::all_of(pattern, [](char c) {
           return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') ||
                  c == '-' || c == '.' || c == '_';
         });
}

// Most patterns of a long list are just names, so it is the others that move to a new vector.
void move_plain_names(Members& members) {
  auto names = std::exchange(members.patterns, {});
  for (std::string& name : names) {
    if (!is_plain_name(name)) members.patterns.push_back(std::exchange(name, {}));
  }
  std::erase(names, std::string_view());
  if (names.size() > members.names.size()) names.swap(members.names);
  std::ranges::move(names, std::back_inserter(members.names));
}

class Planner {
 public:
  explicit Planner(GroupResolver& resolver) : resolver_(resolver) {}

  Plan& plan(Members members) {
    Plan& plan = plans_.emplace_back();
    plan.members = std::move(members);
    move_plain_names(plan.members);
    for (const auto& name : plan.members.names) plan.size.add({1, name.size()});
    for (const std::string& pattern : plan.members.patterns) {
      auto& expression = plan.expressions.emplace_back();
      for (Term& term : scan(pattern)) expression.push_back(operand(std::move(term), plan));
    }
    return plan;
  }

 private:
  Operand operand(Term term, Plan& within) {
    Operand operand{std::move(term), {}};
    const Term& written = operand.term;
    const Size own{written.count, written.count * written.longest};
    if (written.is_group()) {
      count_lookups(written.count);
      std::vector<std::string> references;
      expand(written, references);
      for (const auto& reference : references) {
        operand.groups.push_back(&group(reference, within.members.source));
        within.size.add(operand.groups.back()->size);
      }
    } else if (written.is_wildcard()) {
      Plan& everything = group("@*", within.members.source);
      operand.groups.push_back(&everything);
      within.size.add(own);
      // All wildcards together match at most every host, so that number is counted only once.
      if (wildcard_users_.insert(&within).second) within.size.add(everything.size);
      matches_ += written.count * everything.size.names;
      if (matches_ > limits::wildcard_matches) {
        throw base::Error("wildcards times hosts exceed the limit of {}", limits::wildcard_matches);
      }
    } else {
      within.size.add(own);
    }
    return operand;
  }

  void count_lookups(std::size_t count) {
    lookups_ += count;
    if (lookups_ > limits::groups) {
      throw base::Error("the node set mentions more than the limit of {} groups", limits::groups);
    }
  }

  Plan& group(const std::string& reference, std::string source) {
    std::string name = reference.substr(1);
    if (const auto colon = name.find(':'); colon != std::string::npos && name.front() != '@') {
      source = name.substr(0, colon);
      name.erase(0, colon + 1);
    }
    if (name.empty()) {
      throw base::Error("bad node set: '{}' needs the name of a group", base::printable(reference));
    }
    const std::string key = source.empty() ? "@" + name : fmt::format("@{}:{}", source, name);
    if (const auto known = groups_.find(key); known != groups_.end()) return *known->second;
    enter(key);
    Members members = name == "*"           ? resolver_.all(source)
                      : name.front() == '@' ? resolver_.list(name.substr(1))
                                            : resolver_.group(source, name);
    for (const auto& pattern : members.patterns) check_member(key, pattern);
    Plan& planned = plan(std::move(members));
    open_.pop_back();
    groups_.emplace(key, &planned);
    return planned;
  }

  static void check_member(const std::string& key, const std::string& pattern) {
    try {
      if (!is_plain_name(pattern)) scan(pattern);
    } catch (const base::Error& error) {
      throw base::Error("in group '{}': {}", base::printable(key), error.what());
    }
  }

  void enter(const std::string& key) {
    if (const auto start = std::ranges::find(open_, key); start != open_.end()) {
      std::string cycle;
      for (auto link = start; link != open_.end(); ++link) cycle += *link + " -> ";
      throw base::Error("groups form a cycle: {}", base::printable(cycle + key));
    }
    if (open_.size() == limits::group_depth) {
      throw base::Error("groups are nested deeper than the limit of {}, at '{}'",
                        limits::group_depth, base::printable(key));
    }
    open_.push_back(key);
  }

  GroupResolver& resolver_;
  std::deque<Plan> plans_;
  std::map<std::string, Plan*> groups_;
  std::vector<std::string> open_;  // the groups being planned, outermost first
  std::unordered_set<const Plan*> wildcard_users_;
  std::size_t lookups_ = 0, matches_ = 0;
};

bool matches(std::string_view mask, std::string_view name) {
  std::size_t in_mask = 0;
  std::size_t star = std::string_view::npos;
  std::size_t resume = 0;
  for (std::size_t at = 0; at < name.size();) {
    if (in_mask < mask.size() && mask[in_mask] == '*') {
      star = in_mask++;
      resume = at;
    } else if (in_mask < mask.size() && (mask[in_mask] == '?' || mask[in_mask] == name[at])) {
      ++in_mask;
      ++at;
    } else if (star != std::string_view::npos) {
      in_mask = star + 1;
      at = ++resume;
    } else {
      return false;
    }
  }
  return mask.find_first_not_of('*', in_mask) == std::string_view::npos;
}

const NodeSet& evaluate(Plan& plan);

void append_names(const Operand& operand, std::vector<std::string>& names) {
  if (operand.groups.empty()) {
    expand(operand.term, names);
  } else if (operand.term.is_group()) {
    for (Plan* group : operand.groups) {
      const auto& members = evaluate(*group).members();
      names.insert(names.end(), members.begin(), members.end());
    }
  } else {
    std::vector<std::string> masks;
    expand(operand.term, masks);
    for (const auto& name : evaluate(*operand.groups.front()).members()) {
      if (std::ranges::any_of(masks, [&](const auto& mask) { return matches(mask, name); })) {
        names.push_back(name);
      }
    }
  }
  // Only overlapping wildcards can get here, since the planner counts their matches once.
  if (names.size() > 2 * limits::names) names = NodeSet(std::move(names)).members();
}

// Operators apply from left to right. Each costs the size of its operand, not of the result.
void append_names(const std::vector<Operand>& expression, std::vector<std::string>& names) {
  if (std::ranges::all_of(expression, [](const auto& one) { return one.term.operation == ','; })) {
    for (const Operand& operand : expression) append_names(operand, names);
    return;
  }
  std::unordered_set<std::string> result;
  for (const Operand& operand : expression) {
    std::vector<std::string> listed;
    append_names(operand, listed);
    const char operation = operand.term.operation;
    std::unordered_set<std::string> common;
    for (std::string& name : NodeSet(std::move(listed)).members()) {
      if (operation == '&') {
        common.insert(result.extract(name));
      } else if (operation == '!') {
        result.erase(name);
      } else if (operation == ',' || result.erase(name) == 0) {
        result.insert(std::move(name));
      }
    }
    if (operation == '&') result = std::move(common);
  }
  names.insert(names.end(), result.begin(), result.end());
}

const NodeSet& evaluate(Plan& plan) {
  if (!plan.value) {
    std::vector<std::string> names = std::move(plan.members.names);
    for (const auto& expression : plan.expressions) append_names(expression, names);
    plan.value.emplace(std::move(names));
  }
  return *plan.value;
}

// Knows no groups: they are either errors or all empty.
class NoGroups : public GroupResolver {
 public:
  explicit NoGroups(bool refuse) : refuse_(refuse) {}
  Members group(const std::string& source, const std::string&) override { return all(source); }
  Members list(const std::string& source) override { return all(source); }
  Members all(const std::string&) override {
    if (refuse_) throw base::Error("groups and wildcards cannot be used here; name the hosts");
    return {};
  }

 private:
  bool refuse_;
};

}  // namespace

NodeSet parse_union(std::vector<std::string> patterns, GroupResolver& resolver) {
  Planner planner(resolver);
  Plan& plan = planner.plan({"", std::move(patterns), {}});
  evaluate(plan);
  return std::move(plan.value).value();
}

NodeSet parse(std::string_view pattern, GroupResolver& resolver) {
  return parse_union({std::string(pattern)}, resolver);
}

NodeSet parse(std::string_view pattern) {
  NoGroups refusing(true);
  return parse(pattern, refusing);
}

void check_syntax(std::string_view pattern) {
  if (is_plain_name(pattern)) return;
  NoGroups empty(false);
  Planner(empty).plan({"", {std::string(pattern)}, {}});
}

}  // namespace clushible::nodeset
