#include "clushible/groups/resolver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"

namespace clushible::groups {
namespace {

constexpr const char* everything = "*";

std::optional<nodeset::Members> ask_source(Source& source, const std::string& name) {
  if (name != everything) return source.find(name);
  if (auto members = source.all()) return members;
  const auto groups = source.list();
  if (groups.empty()) return std::nullopt;
  nodeset::Members members;
  for (const auto& group : groups) members.patterns.push_back("@" + group);
  return members;
}

// Makes wildcards range over the hosts of one source.
class Redirect : public nodeset::GroupResolver {
 public:
  Redirect(nodeset::GroupResolver& resolver, Source& hosts) : resolver_(resolver), hosts_(hosts) {}
  nodeset::Members group(const std::string& source, const std::string& name) override {
    return resolver_.group(source, name);
  }
  nodeset::Members all(const std::string& source) override {
    return source.empty() ? hosts_.all().value_or(nodeset::Members{}) : resolver_.all(source);
  }
  nodeset::Members list(const std::string& source) override { return resolver_.list(source); }

 private:
  nodeset::GroupResolver& resolver_;
  Source& hosts_;
};

}  // namespace

Resolver::Resolver(Options options, Listener listener)
    : options_(std::move(options)), listener_(std::move(listener)) {}

void Resolver::add(const std::string& name, std::unique_ptr<Source> source) {
  added_[name] = std::move(source);
}

void Resolver::fall_back_on(const std::string& name, bool compare) {
  fallback_ = name;
  compare_ = compare;
}

Site& Resolver::site() {
  if (!site_) {
    site_ = read_site(options_);
    for (const auto& warning : site_->warnings) listener_(true, warning);
  }
  return *site_;
}

std::vector<std::string> Resolver::sources() {
  std::vector<std::string> names;
  for (const auto* known : {&site().sources, &added_}) {
    for (const auto& [name, source] : *known) names.push_back(name);
  }
  return names;
}

std::vector<std::string> Resolver::site_sources() {
  auto names = searched("");
  if (names.empty()) return names;
  source_named(names[0]);  // throws if -s is misspelled
  names.resize(1);
  for (const auto& name : site().order) {
    if (name != names[0]) names.push_back(name);
  }
  return names;
}

// Where a group is looked for: in the source that it names, or else the default and the fallback.
std::vector<std::string> Resolver::searched(const std::string& source) {
  if (!source.empty()) return {source};
  std::vector<std::string> names;
  for (const auto& one : {default_name(), fallback_}) {
    if (!one.empty() && std::ranges::count(names, one) == 0) names.push_back(one);
  }
  return names;
}

Source& Resolver::source_named(const std::string& name) {
  for (const auto* known : {&site().sources, &added_}) {
    if (const auto found = known->find(name); found != known->end()) return *found->second;
  }
  const auto names = sources();
  throw base::Error("unknown group source '{}'; there {} {}", name, names.size() > 1 ? "are" : "is",
                    names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")));
}

std::string Resolver::default_name() {
  return options_.source.empty() ? site().default_source : options_.source;
}

std::optional<nodeset::Members> Resolver::look_up(const std::string& source,
                                                  const std::string& name) {
  auto members = ask_source(source_named(source), name);
  if (members) members->source = source;
  return members;
}

// The example groups that ClusterShell's packages install must not hide a site's `compute`.
bool Resolver::is_foreign(const std::string& source, const std::string& name) {
  if (!comparing_.insert(name).second) return false;  // a cycle, which the parser reports
  const auto hosts = nodeset::parse(fmt::format("@{}:{}", source, name), *this);
  comparing_.erase(name);
  const auto known = added_.at(fallback_)->all().value_or(nodeset::Members{}).names;
  return !hosts.empty() && !known.empty() &&
         std::ranges::none_of(known, [&](const auto& host) { return hosts.contains(host); });
}

std::optional<nodeset::Members> Resolver::choose(const std::string& name) {
  const auto source = default_name();
  auto ours = source.empty() ? std::nullopt : look_up(source, name);
  if (fallback_.empty() || source == fallback_ || (ours && !compare_)) return ours;
  auto theirs = ask_source(*added_.at(fallback_), name);
  if (!theirs) return ours;
  if (!ours) {
    tell(fmt::format("@{0} is @{1}:{0}", name, fallback_));
    return theirs;
  }
  if (is_foreign(source, name)) {
    tell(fmt::format("@{0} is @{1}:{0}, since no host of @{2}:{0} is in the {1}", name, fallback_,
                     source));
    return theirs;
  }
  tell(fmt::format("@{0} is @{2}:{0}, which hides @{1}:{0}", name, fallback_, source));
  return ours;
}

void Resolver::tell(const std::string& text) {
  if (told_.insert(text).second) listener_(false, text);
}

void Resolver::unknown(const std::string& source, const std::string& name) {
  const auto asked = searched(source);
  if (asked.empty()) {
    throw base::Error("'@{}' needs a group source, and there is no groups.conf", name);
  }
  const auto where = fmt::format("source '{}'", fmt::join(asked, "' or '"));
  if (name == everything) throw base::Error("{} does not say what all its hosts are", where);
  std::vector<std::string> names;
  for (const auto& one : asked) {
    std::ranges::move(source_named(one).list(), std::back_inserter(names));
  }
  const auto near = base::nearest(name, names);
  const auto advice =
      near ? fmt::format("did you mean '{}'?", *near) : source_named(asked[0]).advice();
  throw base::Error("no group '{}' in {}{}{}", name, where, advice.empty() ? "" : "; ", advice);
}

nodeset::Members Resolver::group(const std::string& source, const std::string& name) {
  auto members = source.empty() ? choose(name) : look_up(source, name);
  if (!members) unknown(source, name);
  return std::move(*members);
}

nodeset::Members Resolver::all(const std::string& source) {
  return group(source, everything);
}

nodeset::Members Resolver::list(const std::string& source) {
  nodeset::Members members;
  for (const auto& one : searched(source)) {
    std::ranges::move(source_named(one).list(), std::back_inserter(members.names));
  }
  return members;
}

std::vector<std::string> Resolver::groups_near(const std::string& source,
                                               const nodeset::NodeSet& hosts) {
  std::vector<std::string> names;
  for (const auto& one : searched(source)) {
    std::ranges::move(source_named(one).groups_near(hosts), std::back_inserter(names));
  }
  return names;
}

nodeset::NodeSet Resolver::parse_exclusions(const std::vector<std::string>& patterns) {
  auto hosts = nodeset::parse_union(patterns, *this);
  std::vector<std::string> masks;
  std::ranges::copy_if(patterns, std::back_inserter(masks), [](const std::string& pattern) {
    return pattern.find_first_of("*?") != std::string::npos &&
           pattern.find("@*") == std::string::npos;
  });
  if (masks.empty() || fallback_.empty()) return hosts;
  Redirect redirect(*this, *added_.at(fallback_));
  return hosts | nodeset::parse_union(masks, redirect);
}

}  // namespace clushible::groups
