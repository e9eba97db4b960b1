// A namespace of groups. A group that is empty and one that does not exist are kept apart, because
// a misspelled exclusion must stop a run.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "clushible/nodeset/parse.hpp"

namespace clushible::groups {

// What cannot be answered, such as when a command fails, throws `base::Error`.
class Source {
 public:
  virtual ~Source() = default;
  virtual std::optional<nodeset::Members> find(const std::string& group) = 0;
  virtual std::optional<nodeset::Members> all() = 0;  // nothing if the source does not say
  virtual std::vector<std::string> list() = 0;
  // A superset of the groups that contain one of `hosts`.
  virtual std::vector<std::string> groups_near(const nodeset::NodeSet&) { return list(); }
  // What to add when `find` has found nothing.
  virtual std::string advice() const { return {}; }
};

using Table = std::map<std::string, nodeset::Members>;

// Calls `fill` on first use. All hosts are the group `all`.
std::unique_ptr<Source> table_source(std::function<Table()> fill);

// The members that a source's text names. Operators apply across its lines, as in ClusterShell.
nodeset::Members members_of(std::string_view text);

}  // namespace clushible::groups
