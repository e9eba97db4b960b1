// Looks groups up in the site's sources, and in those that the program adds. No file is read until
// a group is asked for, and a group that no source knows is an error.
//
// A group that names no source is the default source's. It is the fallback's, which is the Ansible
// inventory, if the default source lacks it, or gives it only hosts that the fallback lacks.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "clushible/groups/options.hpp"
#include "clushible/groups/site.hpp"

namespace clushible::groups {

class Resolver : public nodeset::GroupResolver {
 public:
  // Told of warnings, and of which source was taken where that is not obvious.
  using Listener = std::function<void(bool warning, const std::string& text)>;

  Resolver(Options options, Listener listener);

  // A source of the site's with the same name hides it.
  void add(const std::string& name, std::unique_ptr<Source> source);
  // Makes an added source the fallback. Unless `compare`, it is asked only for missing groups.
  void fall_back_on(const std::string& name, bool compare);

  std::vector<std::string> sources();
  // The default source, and then the site's others in the order of their definition.
  std::vector<std::string> site_sources();
  // As `Source::groups_near`.
  std::vector<std::string> groups_near(const std::string& source, const nodeset::NodeSet& hosts);

  nodeset::Members group(const std::string& source, const std::string& name) override;
  nodeset::Members all(const std::string& source) override;
  nodeset::Members list(const std::string& source) override;

  // As `nodeset::parse_union`, but wildcards also match the fallback's hosts: an exclusion must not
  // miss a host merely because the default source does not know it.
  nodeset::NodeSet parse_exclusions(const std::vector<std::string>& patterns);

 private:
  Site& site();
  Source& source_named(const std::string& name);
  std::string default_name();
  std::vector<std::string> searched(const std::string& source);
  std::optional<nodeset::Members> look_up(const std::string& source, const std::string& name);
  std::optional<nodeset::Members> choose(const std::string& name);
  bool is_foreign(const std::string& source, const std::string& name);
  [[noreturn]] void unknown(const std::string& source, const std::string& name);
  void tell(const std::string& text);

  Options options_;
  Listener listener_;
  std::optional<Site> site_;
  std::map<std::string, std::unique_ptr<Source>> added_;
  std::string fallback_;
  bool compare_ = false;
  std::set<std::string> comparing_, told_;
};

}  // namespace clushible::groups
