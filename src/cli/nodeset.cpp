// `clushible nodeset`, which takes the flags of ClusterShell's `nodeset` and prints what it prints.
#include <fmt/format.h>
#include <fmt/printf.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <random>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/load.hpp"
#include "clushible/groups/membership.hpp"
#include "clushible/nodeset/shaping.hpp"
#include "clushible/selection/sources.hpp"
#include "clushible/sys/console.hpp"
#include "nodeset_input.hpp"

namespace clushible::cli {
namespace {

using nodeset::NodeSet;

void check_nodeset_flags(const config::Settings& settings) {
  const auto& options = settings.nodeset;
  const bool lists = options.list > 0 || options.list_all > 0;
  const std::array actions{options.fold,    options.expand,   options.count,       options.regroup,
                           options.sources, options.list > 0, options.list_all > 0};
  if (std::ranges::count(actions, true) != 1) {
    throw base::Error(
        "nodeset needs one of -f (fold), -e (expand), -c (count), -r (regroup), -l and -L "
        "(groups), and --groupsources");
  }
  if (options.split > 0 && options.contiguous) {
    throw base::Error("give --split or --contiguous, not both");
  }
  if (options.range_set && (options.regroup || lists || settings.selection.all)) {
    throw base::Error("-R works on numbers, which have no groups; leave out -a, -r, -l and -L");
  }
  if (settings.report.quiet) return;
  const auto warn_if = [](bool unused, std::string_view flag, std::string_view when) {
    if (unused) sys::warn(fmt::format("{} has no effect {}", flag, when));
  };
  const bool folds = options.fold || options.regroup || options.list + options.list_all > 1;
  const bool shapes = options.split > 0 || options.contiguous || options.pick > 0 ||
                      !options.slice.empty() || !options.format.empty();
  warn_if(options.separator != " " && !options.expand, "-S", "without -e");
  warn_if(options.bare_groups && !lists && !options.regroup, "-G", "without -r, -l or -L");
  warn_if(!options.autostep.empty() && !folds, "--autostep", "where nothing is folded");
  warn_if((!options.axis.empty() || options.last_axis) && (!folds || options.range_set), "--axis",
          "where no names are folded");
  warn_if(shapes && (lists || options.sources), "-I, -O, --pick, --split or --contiguous",
          "on a listing");
  warn_if(options.sources && has_nodeset_input(settings.line), "a node set", "on --groupsources");
}

// With the escapes of C: \n, \054, \x2c.
std::string unescaped_separator(std::string_view text) {
  std::string separator;
  for (auto at = text.find('\\'); at != std::string_view::npos; at = text.find('\\')) {
    separator += text.substr(0, at);
    text.remove_prefix(at + 1);
    const bool hex = text.starts_with('x');
    const auto digits = text.substr(hex ? 1 : 0, hex ? 2 : 3);
    unsigned char byte = '\\';
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), byte, hex ? 16 : 8);
    const auto letter = std::string_view("abfnrtv\\'\"").find_first_of(text.substr(0, 1));
    if (error == std::errc{}) {
      text = {end, text.end()};
    } else if (letter != std::string_view::npos) {
      byte = "\a\b\f\n\r\t\v\\'\""[letter];
      text.remove_prefix(1);
    }
    separator += static_cast<char>(byte);
  }
  return separator.append(text);
}

// The value of -O.
class OutputFormat {
 public:
  explicit OutputFormat(std::string format) : format_(std::move(format)) {
    std::size_t places = 0;
    for (auto at = format_.find('%'); at != std::string::npos; at = format_.find('%', at + 2)) {
      if (format_[at + 1] == '%') continue;
      ++places;
      // A width of millions, for each name, would take all memory.
      const auto letter = format_.find_first_not_of("0123456789-+. ", at + 1);
      if (letter - at > 6) refuse();
      conversion_ = format_[letter];
    }
    if (!format_.empty() && places != 1) refuse();
  }

  bool changes_names() const { return !format_.empty() && format_ != "%s"; }

  std::string operator()(const std::string& text) const { return formatted(text); }

  // Python's % gives a number the type that the format asks for.
  std::string operator()(std::size_t count) const {
    if (conversion_ == 's') return formatted(std::to_string(count));
    const bool is_real = std::string_view("eEfFgG").find(conversion_) != std::string_view::npos;
    return is_real ? formatted(static_cast<double>(count)) : formatted(count);
  }

 private:
  template <typename Value>
  std::string formatted(const Value& value) const {
    try {
      return changes_names() ? fmt::sprintf(format_, value) : fmt::to_string(value);
    } catch (const fmt::format_error&) {
      refuse();
    }
  }

  [[noreturn]] void refuse() const {
    throw base::Error("-O: expected text with one %s, or %d for a count, not '{}'", format_);
  }

  std::string format_;
  char conversion_ = 's';
};

// `size` is that of the set, for a percentage and for `auto`.
std::size_t autostep_for(const std::string& word, std::size_t size) {
  if (word.empty()) return 0;
  if (word == "auto") return std::max<std::size_t>(size, 3);
  const bool percent = word.ends_with('%');
  const char* last = word.data() + word.size() - (percent ? 1 : 0);
  double amount = 0;
  const auto [end, error] = std::from_chars(word.data(), last, amount);
  if (error != std::errc{} || end != last || !(amount >= 0 && amount <= 1e9)) {
    throw base::Error("--autostep: expected a count, a percentage or 'auto', not '{}'", word);
  }
  if (percent) amount = static_cast<double>(size) * (amount / 100);
  return std::max<std::size_t>(static_cast<std::size_t>(std::ceil(amount)), 1);
}

std::vector<long> positions_given(std::string_view flag, const std::string& ranges) {
  try {
    return nodeset::parse_positions(ranges);
  } catch (const base::Error& error) {
    throw base::Error("{}: {}", flag, error.what());
  }
}

nodeset::FoldStyle fold_style(const config::NodesetOptions& options, std::size_t size) {
  nodeset::FoldStyle style{.autostep = autostep_for(options.autostep, size)};
  if (!options.axis.empty() || options.last_axis) {
    style.axes = positions_given("--axis", options.axis);
    if (options.last_axis) style.axes->push_back(-1);
  }
  return style;
}

void print_sources(const config::Settings& settings, groups::Resolver& resolver) {
  std::string_view mark = settings.report.quiet ? "" : " (default)";
  for (const auto& name : resolver.site_sources()) {
    sys::print(fmt::format("{}{}\n", base::printable(name), std::exchange(mark, "")));
  }
}

void print_groups(const config::Settings& settings, groups::Resolver& resolver) {
  const auto& options = settings.nodeset;
  const auto detail = options.list + options.list_all;
  const bool narrowed = has_nodeset_input(settings.line);
  const auto wanted = narrowed ? read_nodeset_input(settings, resolver) : NodeSet();
  auto sources = options.list_all > 0 ? resolver.site_sources() : std::vector<std::string>(1);
  sources.at(0) = settings.groups.source;  // the default source is named only if -s names it
  for (const auto& source : sources) {
    groups::Membership membership(resolver, source, !options.bare_groups);
    for (const auto& group : narrowed ? membership.groups_with(wanted) : membership.groups()) {
      std::string line = membership.label(group);
      if (detail > 1) {
        const auto& all = membership.hosts_of(group);
        const auto shown = narrowed ? all & wanted : all;
        line += ' ' + fold(shown, fold_style(options, shown.size()));
        if (detail > 2) line += fmt::format(" {}", shown.size());
        if (detail > 2 && narrowed) line += fmt::format("/{}", all.size());
      }
      sys::print(base::printable(line) + '\n');
    }
  }
}

class SetPrinter {
 public:
  SetPrinter(const config::Settings& settings, groups::Resolver& resolver)
      : options_(settings.nodeset),
        format_(options_.format),
        membership_(resolver, settings.groups.source, !options_.bare_groups) {}

  void print(NodeSet set) {
    if (!options_.slice.empty()) {
      set = nodeset::slice(ordered(set), positions_given("--slice", options_.slice));
    }
    style_ = fold_style(options_, set.size());
    if (options_.pick > 0) {
      std::vector<std::string> picked;
      std::ranges::sample(set.members(), std::back_inserter(picked), options_.pick,
                          std::mt19937(std::random_device{}()));
      set = NodeSet(std::move(picked));
    }
    // The names are formatted and then folded, so that '%s-ib0' folds as any such names do.
    if (options_.fold && !options_.range_set && format_.changes_names()) {
      auto names = std::move(set).members();
      for (auto& name : names) name = format_(name);
      set = NodeSet(std::move(names));
    }
    if (set.empty() || (options_.split < 2 && !options_.contiguous)) {
      return sys::print(line(set) + '\n');
    }
    const auto parts = !options_.contiguous ? nodeset::split(ordered(set), options_.split)
                       : options_.range_set ? nodeset::contiguous_ranges(set)
                                            : nodeset::contiguous(set);
    std::string lines;
    for (const auto& part : parts) lines += line(part) + '\n';
    sys::print(lines);
  }

 private:
  std::vector<std::string> ordered(const NodeSet& set) const {
    return options_.range_set ? nodeset::in_numeric_order(set) : set.names();
  }

  std::string line(const NodeSet& set) {
    if (options_.count) return format_(set.size());
    if (options_.regroup) return format_(base::printable(membership_.regroup(set, style_)));
    if (options_.fold) {
      return options_.range_set ? format_(nodeset::fold_range_set(set, style_.autostep))
                                : base::printable(fold(set, style_));
    }
    auto names = ordered(set);
    for (auto& name : names) name = format_(base::printable(name));
    return fmt::to_string(fmt::join(names, unescaped_separator(options_.separator)));
  }

  const config::NodesetOptions& options_;
  OutputFormat format_;
  groups::Membership membership_;
  nodeset::FoldStyle style_;
};

}  // namespace

int print_nodeset(const config::Settings& settings) {
  check_nodeset_flags(settings);
  const auto& options = settings.nodeset;
  auto resolver = selection::make_resolver(settings, true);
  if (options.sources) {
    print_sources(settings, resolver);
  } else if (options.list > 0 || options.list_all > 0) {
    print_groups(settings, resolver);
  } else {
    SetPrinter(settings, resolver).print(read_nodeset_input(settings, resolver));
  }
  return 0;
}

}  // namespace clushible::cli
