#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/load.hpp"
#include "clushible/selection/select.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::cli {
namespace {

std::string unescaped_separator(std::string_view text) {
  std::string separator;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto escape = text[at] == '\\' && at + 1 < text.size()
                            ? std::string_view("nt0\\").find(text[at + 1])
                            : std::string_view::npos;
    separator += escape == std::string_view::npos ? text[at] : "\n\t\0\\"[escape];
    if (escape != std::string_view::npos) ++at;
  }
  return separator;
}

// Only what is on the command line counts: a config file's targets are for runs.
nodeset::NodeSet named_hosts(const config::Settings& settings, groups::Resolver& resolver) {
  auto selection = config::load_flags(settings.line).selection;
  std::ranges::copy(settings.line.operands, std::back_inserter(selection.targets));
  if (!selection.names_targets()) selection.targets = {"-"};
  auto patterns = selection::read_patterns(selection);
  auto hosts = nodeset::parse_union(std::move(patterns.wanted), resolver);
  if (!patterns.excluded.empty()) hosts = hosts - resolver.parse_exclusions(patterns.excluded);
  for (const auto& pattern : settings.nodeset.intersect) {
    hosts = hosts & nodeset::parse(pattern, resolver);
  }
  for (const auto& pattern : settings.nodeset.either) {
    hosts = hosts ^ nodeset::parse(pattern, resolver);
  }
  return hosts;
}

}  // namespace

int print_nodeset(const config::Settings& settings) {
  const auto& options = settings.nodeset;
  if (std::ranges::count(std::array{options.fold, options.expand, options.count, options.list},
                         true) != 1) {
    throw base::Error("nodeset needs one of -f (fold), -e (expand), -c (count) and -l (groups)");
  }
  auto resolver = selection::make_resolver(settings, true);
  if (options.list) {
    const auto& source = settings.groups.source;
    for (const auto& name : nodeset::NodeSet(resolver.list(source).names).names()) {
      sys::print(
          base::printable(fmt::format("@{}{}{}\n", source, source.empty() ? "" : ":", name)));
    }
    return 0;
  }
  const auto hosts = named_hosts(settings, resolver);
  if (options.count) {
    sys::print(fmt::format("{}\n", hosts.size()));
  } else if (options.fold) {
    const auto axes = options.last_axis ? nodeset::FoldAxes::last : nodeset::FoldAxes::all;
    sys::print(base::printable(nodeset::fold(hosts, axes)) + "\n");
  } else {
    auto names = hosts.names();
    for (auto& name : names) name = base::printable(name);
    sys::print(fmt::format("{}\n", fmt::join(names, unescaped_separator(options.separator))));
  }
  return 0;
}

}  // namespace clushible::cli
