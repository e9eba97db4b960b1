#include "clushible/config/describe.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "clushible/base/text.hpp"

namespace clushible::config {
namespace {

constexpr std::size_t page_width = 80;
constexpr std::size_t help_column = 27;

// Fills lines that each begin with `indent`, but for the first, which begins with `line`.
std::string filled(std::string line, std::string_view text, const std::string& indent) {
  std::string lines;
  bool fresh = true;
  for (const auto word : base::split(text, ' ')) {
    if (!fresh && line.size() + 1 + word.size() > page_width) {
      lines += std::exchange(line, indent) + "\n";
      fresh = true;
    }
    line += fmt::format("{}{}", std::exchange(fresh, false) ? "" : " ", word);
  }
  return lines + line + "\n";
}

std::string help_entry(const Option& option, bool all) {
  auto names = option.flags();
  if (!all) names.erase(std::ranges::find(names, option.long_flag()) + 1, names.end());
  auto usage = fmt::format("  {}", fmt::join(names, ", "));
  if (option.negatable() && option.field.get()[0] == "true") {
    usage += ", --no-" + option.long_flag().substr(2);
  }
  if (!option.argument().empty()) usage += fmt::format(" {}", option.argument());
  const std::string indent(help_column, ' ');
  const auto first_sentence = option.help.substr(0, option.help.find(". "));
  const auto help = all ? full_help(option)
                        : std::string(first_sentence) + (first_sentence.ends_with('.') ? "" : ".");
  if (usage.size() + 2 > help_column) return usage + "\n" + filled(indent, help, indent);
  return filled(fmt::format("{:{}}", usage, help_column), help, indent);
}

std::string_view section_of(const Option& option) {
  return option.key().substr(0, option.key().find('.'));
}

// Calls `entry` with the position and bare key of each option that has one, section by section.
template <typename Describe>
std::string by_section(const std::vector<Option>& table, Describe entry) {
  std::vector<std::string_view> sections{"", "core", "ansible", "clushible"};
  for (const auto& option : table) {
    if (std::ranges::count(sections, section_of(option)) == 0) {
      sections.push_back(section_of(option));
    }
  }
  std::string page;
  for (const auto section : sections) {
    if (section.empty()) continue;
    std::string keys;
    for (std::size_t i = 0; i < table.size(); ++i) {
      if (section_of(table[i]) == section) {
        keys += entry(i, table[i].key().substr(section.size() + 1));
      }
    }
    if (!keys.empty()) page += fmt::format("{}[{}]\n{}", page.empty() ? "" : "\n", section, keys);
  }
  return page;
}

}  // namespace

std::string toml_string(std::string_view text) {
  const toml::value<std::string> value(text);
  std::ostringstream quoted;
  quoted << toml::toml_formatter(value, toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

std::string toml_value(const Option& option) {
  auto values = option.is(refused) ? std::vector<std::string>{} : option.field.get();
  if (values.empty()) return {};
  if (option.field.shape <= Shape::number) return values[0];
  for (auto& value : values) value = toml_string(value);
  if (values.size() == 1 && option.field.shape != Shape::words) return values[0];
  return fmt::format("[{}]", fmt::join(values, ", "));
}

std::string full_help(const Option& option) {
  std::string help(option.help);
  if (!option.field.choices.empty()) {
    help += fmt::format(" One of {}.", fmt::join(option.field.choices, ", "));
  }
  const auto values = option.field.get();
  if (values.size() == 1 && values[0] != "false" && values[0] != "0" && values[0] != " ") {
    help += values[0] == "true" ? " On by default." : fmt::format(" Default: {}.", values[0]);
  }
  return help;
}

std::string describe_options(bool all, std::string_view command) {
  Settings defaults;
  const auto table = option_table(defaults);
  const bool own = !command.empty() && std::ranges::count(table, command, &Option::command) != 0;
  std::string page;
  std::string_view heading;
  for (const auto& option : table) {
    if (option.is(refused) || option.flags().empty()) continue;
    if (own ? option.command != command : !all && !option.is(common)) continue;
    if (all && !own && std::exchange(heading, option.heading) != option.heading) {
      page += fmt::format("{}{}:\n", page.empty() ? "" : "\n", heading);
    }
    page += help_entry(option, all || own);
  }
  return page;
}

std::string config_template() {
  Settings defaults;
  const auto table = option_table(defaults);
  auto page = by_section(table, [&](std::size_t i, std::string_view key) {
    const auto value = toml_value(table[i]);
    return fmt::format("\n{}#{} = {}\n", filled("# ", full_help(table[i]), "# "), key,
                       value.empty() ? "\"\"" : value);
  });
  for (const auto& rules : rule_tables(defaults)) {
    page += fmt::format("\n{}#   [[{}]]\n", filled("# ", rules.help, "# "), rules.name);
    rules.resize(1);
    for (const auto& key : rules.keys(0)) {
      page +=
          fmt::format("#   {:<18}# {}\n", fmt::format("{} = {}", key.key(), key.usage), key.help);
    }
  }
  return "# Settings of clushible, with their defaults; see clushible.toml(5).\n\n" + page + R"(
# Any of the keys above for one cluster, which --cluster NAME picks.
#   [cluster.NAME]
#   runners = "svc[1-4]"
)";
}

std::string minimal_config(const Settings& settings) {
  Settings copy;
  const auto table = option_table(copy);
  std::vector<std::string> defaults(table.size());
  std::ranges::transform(table, defaults.begin(), toml_value);
  copy = settings;
  return "# See clushible.toml(5), or `clushible --dump-config-template` for all keys.\n\n" +
         by_section(table, [&](std::size_t i, std::string_view key) {
           const auto value = toml_value(table[i]);
           const bool kept = value != defaults[i] && !table[i].is(secret) && !table[i].is(once) &&
                             key != "cluster";
           return kept ? fmt::format("{} = {}\n", key, value) : "";
         });
}

std::string describe_settings(const Settings& settings) {
  Settings copy;
  const auto table = option_table(copy);
  copy = settings;
  auto page = by_section(table, [&](std::size_t i, std::string_view key) {
    const auto origin = settings.origins.find(i);
    auto value = toml_value(table[i]);
    const bool shown = !value.empty() && !table[i].is(secret);
    if (!shown) value = value.empty() ? "(unset)" : "(not shown)";
    const auto line = [&](const std::string& text) {
      return fmt::format("{:<44}  # {}\n", fmt::format("{}{} = {}", shown ? "" : "#", key, text),
                         origin == settings.origins.end() ? "default" : origin->second);
    };
    // A target must be in the set of every layer, whereas a TOML array would mean their union.
    const auto values = table[i].field.get();
    if (key != "valid_targets" || values.size() < 2) return line(value);
    auto lines = line(toml_string(values[0]));
    for (std::size_t more = 1; more < values.size(); ++more) {
      lines += fmt::format("#   and also within {}\n", toml_string(values[more]));
    }
    return lines;
  });
  for (const auto& [index, origin] : settings.rule_origins) {
    const auto rules = rule_tables(copy)[index];
    for (std::size_t row = 0; row < rules.size(); ++row) {
      page += fmt::format("\n{:<44}  # {}\n", fmt::format("[[{}]]", rules.name), origin);
      for (const auto& key : rules.keys(row)) {
        if (!key.field.get().empty()) page += fmt::format("{} = {}\n", key.key(), toml_value(key));
      }
    }
  }
  return page;
}

}  // namespace clushible::config
