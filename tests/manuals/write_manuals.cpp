// write_manuals --check|--write DIRECTORY
// Fills what stands between `.\" generated: NAME` and `.\" end` in each man page.
#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/describe.hpp"
#include "clushible/groups/formats.hpp"
#include "clushible/nodeset/parse.hpp"
#include "clushible/sys/file.hpp"

namespace {

using namespace clushible;

std::string roff(std::string_view text) {
  std::string safe;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    safe += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  }
  return safe;
}

std::string paragraph(std::string_view text) {
  std::string lines;
  std::string line;
  for (const auto word : base::split(text, ' ')) {
    const auto safe = roff(word);
    if (!line.empty() && (line.ends_with('.') || line.size() + safe.size() > 76)) {
      lines += line + "\n";
      line.clear();
    }
    line += (!line.empty() ? " " : safe.starts_with('.') ? "\\&" : "") + safe;
  }
  return lines + line + "\n";
}

std::string entry(std::string_view name, std::string_view argument, std::string_view help) {
  return fmt::format(".TP\n\\fB{}\\fR{}\n{}", roff(name),
                     argument.empty() ? "" : fmt::format(" \\fI{}\\fR", roff(argument)),
                     paragraph(help));
}

std::string command_part() {
  std::string part;
  for (const auto& command : cli::commands()) {
    if (!command.name.empty()) {
      part += entry(command.name, command.usage, fmt::format("{}.", command.summary));
    }
  }
  return part;
}

std::string option_part(const std::vector<config::Option>& table) {
  std::string part;
  std::string_view heading;
  for (const auto& option : table) {
    if (option.is(config::refused) || option.flags().empty()) continue;
    if (heading != option.heading) part += fmt::format(".SS {}\n", heading = option.heading);
    part += entry(fmt::format("{}", fmt::join(option.flags(), ", ")), option.argument(),
                  config::full_help(option));
  }
  return part;
}

std::string refused_part(const std::vector<config::Option>& table) {
  std::string part;
  for (const auto& option : table) {
    if (option.is(config::refused) && !option.flags().empty()) {
      part += entry(option.long_flag(), "", fmt::format("Refused: {}.", option.help));
    }
  }
  return part;
}

std::string key_part(const std::vector<config::Option>& table) {
  std::map<std::string_view, std::string> sections;
  for (const auto& option : table) {
    if (option.keys.empty()) continue;
    const auto names = base::split(option.key(), '.');
    const auto flag = option.flags().empty() ? "" : fmt::format(" Flag: {}.", option.long_flag());
    sections[names[0]] += entry(fmt::format("{} =", names[1]),
                                option.field.shape == config::Shape::flag ? "true|false"
                                : option.argument().empty()               ? "N"
                                                                          : option.argument(),
                                config::full_help(option) + flag);
  }
  std::string part;
  for (const auto& [name, keys] : sections) part += fmt::format(".SS [{}]\n{}", name, keys);
  return part;
}

std::string rule_part(config::Settings& settings) {
  std::string part;
  for (const auto& rules : config::rule_tables(settings)) {
    part += fmt::format(".SS [[{}]]\n{}", rules.name, paragraph(rules.help));
    rules.resize(1);
    for (const auto& key : rules.keys(0)) {
      part += entry(fmt::format("{} =", key.key()), key.usage,
                    fmt::format("{}{}", key.help, key.is(config::required) ? " Required." : ""));
    }
  }
  return part;
}

std::string limit_part() {
  namespace limits = nodeset::limits;
  const std::initializer_list<std::pair<std::size_t, std::string_view>> rows{
      {limits::names, "Names in a node set, counted each time that they are mentioned."},
      {limits::bytes, "Bytes in those names."},
      {limits::name_length, "Bytes in one name."},
      {limits::number_length, "Digits of a number in a range."},
      {limits::groups, "Groups that a node set mentions."},
      {limits::group_depth, "Levels of groups within groups."},
      {limits::wildcard_matches, "Wildcards times the hosts that they are tried on."},
      {groups::yaml_alias_entries, "Entries that aliases add to a YAML file."},
      {groups::yaml_alias_bytes, "Bytes that aliases add to a YAML file."}};
  std::string part;
  for (const auto& [limit, what] : rows) {
    part += fmt::format(".TP 13\n{}\n{}", fmt::group_digits(limit), paragraph(what));
  }
  return part;
}

std::string refreshed(std::string page) {
  config::Settings defaults;
  const auto table = config::option_table(defaults);
  const std::map<std::string, std::string> parts{
      {"commands", command_part()},     {"options", option_part(table)},
      {"refused", refused_part(table)}, {"keys", key_part(table)},
      {"rules", rule_part(defaults)},   {"limits", limit_part()}};
  for (const auto& [name, part] : parts) {
    const auto marker = fmt::format(".\\\" generated: {}\n", name);
    const auto found = page.find(marker);
    if (found == std::string::npos) continue;
    const auto start = found + marker.size();
    page.replace(start, page.find(".\\\" end\n", start) - start, part);
  }
  return page;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  int status = 0;
  for (const auto& file : std::filesystem::directory_iterator(words.at(1))) {
    const auto old = sys::read_file(file);
    const auto fresh = refreshed(old);
    if (fresh == old) continue;
    if (words[0] == "--write") {
      sys::write_file(file, fresh);
    } else {
      fmt::print("{} differs from the option table; build the target 'manuals'\n",
                 file.path().string());
      status = 1;
    }
  }
  return status;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
