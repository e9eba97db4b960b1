// The option table. One entry gives an option its flags, its key in a file, its validation, and its
// place in --help, the config template, the man pages and the completions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "clushible/config/field.hpp"
#include "clushible/config/settings.hpp"

namespace clushible::config {

enum Trait : unsigned {
  common = 1U << 0,     // in the short help
  ansible = 1U << 1,    // ansible-playbook has this flag too, so it is also taken after `--`
  once = 1U << 2,       // not replayed by `retry`
  secret = 1U << 3,     // its value is never shown
  additive = 1U << 4,   // a later layer adds to the list instead of replacing it
  dashed = 1U << 5,     // its value may look like a flag
  safeguard = 1U << 6,  // a user's own file may only tighten it
  refused = 1U << 7,    // using it is an error, and `help` says why
  required = 1U << 8,   // a key that each rule must have
  in_order = 1U << 20,  // it joins the operands with its value, since its place among them counts

  // The commands to which a shared flag applies; the others warn about it. An entry with none of
  // these bits has those of its heading. `config` and `init` go by the entry's key instead.
  for_run = 1U << 24,  // a run, `retry`, and any command that is not named below
  for_lint = 1U << 25,
  for_doctor = 1U << 26,
  for_show = 1U << 27,
  for_listings = 1U << 28,  // status, runs, history and compare
  for_nodeset = 1U << 29,
  for_hosts = 1U << 30,
  for_surveys = for_run | for_lint | for_doctor,                  // all that ask the runners
  for_groups = for_surveys | for_show | for_nodeset | for_hosts,  // all that look up groups
  for_all = for_groups | for_listings,
};

struct Option {
  // `section.name` in a file, then those of the Python clushible. Empty: a flag only.
  std::string_view keys;
  // Flags, then the name of the argument: "-f --forks N". One in parentheses counts only after
  // `--`. A flag with a key and no argument also has a `--no-` form.
  std::string_view usage;
  Field field;
  std::string_view help;  // sentences; the short help shows the first
  unsigned traits = 0;
  std::string_view command;  // if set, only this command has the option, and it hides others
  std::string_view heading;

  bool is(Trait trait) const { return (traits & trait) != 0; }
  std::string_view key() const { return keys.substr(0, keys.find(' ')); }
  std::string_view argument() const;
  std::vector<std::string> flags(bool after_dashes = false) const;
  std::string long_flag() const;  // empty if it has none
  bool negatable() const { return field.shape == Shape::flag && !keys.empty(); }
};

// The entries, always in the same order, bound to the fields of `settings`.
std::vector<Option> option_table(Settings& settings);

// An array of tables, such as [[placement]]. A later layer that has any replaces them all.
struct Rules {
  std::string_view name, help;
  std::function<std::size_t()> size;
  std::function<void(std::size_t)> resize;
  std::function<std::vector<Option>(std::size_t)> keys;  // of one row, until the next `resize`
};

std::vector<Rules> rule_tables(Settings& settings);

}  // namespace clushible::config
