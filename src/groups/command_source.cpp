#include "command_source.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "clushible/base/decode.hpp"
#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/groups/formats.hpp"
#include "clushible/sys/process.hpp"

namespace clushible::groups {
namespace {

bool is_identifier(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

// $GROUP stands inside any kind of quotes, and in sed scripts, so no quoting is safe: only names
// that mean nothing to a shell are let through.
bool is_inert(std::string_view name) {
  return !name.starts_with('-') && std::ranges::all_of(name, [](char c) {
    return is_identifier(c) || (c & 0x80) != 0 ||
           std::string_view(".:+=%@-").find(c) != std::string_view::npos;
  });
}

// Slurm lists only the states and users that are in use, but fails on one that does not exist.
bool slurm_checks_name(std::string_view map) {
  const auto has = [&](std::string_view part) { return map.find(part) != std::string_view::npos; };
  return has("squeue ") || (has("sinfo ") && (has("-t $GROUP") || has("--states=$GROUP")));
}

// The words of a `list` or `reverse` command. One with brackets, as in r[1-4], is several groups.
std::vector<std::string> group_names(const std::string& output) {
  std::vector<std::string> names;
  std::istringstream words(output);
  for (std::string word; words >> word;) {
    if (word.find_first_of("[,") == std::string::npos) {
      names.push_back(word);
    } else {
      if (word.ends_with(',')) word.pop_back();
      std::ranges::move(nodeset::parse(word).members(), std::back_inserter(names));
    }
  }
  return names;
}

class CommandSource : public Source {
 public:
  CommandSource(Commands commands, base::Millis timeout)
      : commands_(std::move(commands)), timeout_(timeout) {}

  std::optional<nodeset::Members> find(const std::string& group) override {
    if (const auto found = table().find(group); found != table().end()) return found->second;
    if (commands_.map.empty()) {
      return commands_.allow_empty ? std::optional(nodeset::Members{}) : std::nullopt;
    }
    if (!is_inert(group)) {
      throw base::Error(
          "'{}' cannot be passed to the commands of source '{}'; a group's name may have letters, "
          "digits and _.:+=%@-, and cannot start with '-'",
          group, commands_.source);
    }
    const auto& output = ask(commands_.map, group);
    if (base::trim(output).empty() && !commands_.allow_empty && !slurm_checks_name(commands_.map) &&
        std::ranges::count(list(), group) == 0) {
      return std::nullopt;
    }
    return members_of(output);
  }

  std::optional<nodeset::Members> all() override {
    if (commands_.all.empty()) return std::nullopt;
    return members_of(ask(commands_.all, ""));
  }

  std::vector<std::string> list() override {
    std::vector<std::string> names;
    if (!commands_.mapall.empty()) {
      for (const auto& [name, members] : table()) names.push_back(name);
    } else if (!commands_.list.empty()) {
      names = group_names(ask(commands_.list, ""));
    }
    return names;
  }

  // Runs whichever needs fewer commands: `reverse` for each host, or `map` for each group.
  std::vector<std::string> groups_near(const nodeset::NodeSet& hosts) override {
    auto names = list();
    if (commands_.reverse.empty() ||
        (!names.empty() && (names.size() < hosts.size() || !commands_.mapall.empty()))) {
      return names;
    }
    names.clear();
    for (const auto& host : hosts.members()) {
      if (!is_inert(host)) {
        throw base::Error("the host '{}' cannot be passed to the commands of source '{}'", host,
                          commands_.source);
      }
      std::ranges::move(group_names(ask(commands_.reverse, "", host)), std::back_inserter(names));
    }
    return names;
  }

  std::string advice() const override {
    return fmt::format("if it is merely empty, add 'allow_empty: yes' to [{}]", commands_.source);
  }

 private:
  // What `mapall` prints.
  const Table& table() {
    if (!table_) {
      table_ = commands_.mapall.empty()
                   ? Table{}
                   : read_flat_groups(ask(commands_.mapall, ""),
                                      fmt::format("mapall of source '{}'", commands_.source));
    }
    return *table_;
  }

  // Each command runs once, so that a run sees one state of the source.
  const std::string& ask(const std::string& command, const std::string& group,
                         const std::string& host = "") {
    const auto directory = commands_.directory.string();
    std::map<std::string, std::string> values{
        {"SOURCE", commands_.source},
        {"CFGDIR", base::shell_quote(directory) == directory ? directory : "."}};
    if (!group.empty()) values["GROUP"] = group;
    if (!host.empty()) values["NODE"] = host;
    const auto line = substitute(command, values);
    if (const auto known = answers_.find(line); known != answers_.end()) return known->second;

    const auto done = sys::run({{"/bin/sh", "-c", line}, directory, {}}, timeout_);
    const auto asked = group.empty() ? fmt::format("group source '{}'", commands_.source)
                                     : fmt::format("group '@{}:{}'", commands_.source, group);
    if (done.timed_out) {
      throw base::Error("{}: no answer in {} from: {}\nraise --group-timeout if it is merely slow",
                        asked, base::format_duration(timeout_), line);
    }
    if (done.status != 0) {
      const auto errors = base::trim(done.errors).substr(0, 1000);
      throw base::Error("{}: exit status {} from: {}{}{}", asked, done.status, line,
                        errors.empty() ? "" : "\n", errors);
    }
    return answers_[line] = base::decode_text(done.output, asked);
  }

  Commands commands_;
  base::Millis timeout_;
  std::map<std::string, std::string> answers_;
  std::optional<Table> table_;
};

}  // namespace

std::unique_ptr<Source> command_source(Commands commands, base::Millis timeout) {
  return std::make_unique<CommandSource>(std::move(commands), timeout);
}

std::string substitute(std::string_view text, const std::map<std::string, std::string>& values) {
  std::string result;
  for (auto dollar = text.find('$'); dollar != std::string_view::npos; dollar = text.find('$')) {
    result += text.substr(0, dollar);
    text.remove_prefix(dollar + 1);
    const bool braced = text.starts_with('{');
    const auto rest = text.substr(braced ? 1 : 0);
    const std::string name(rest.begin(), std::ranges::find_if_not(rest, is_identifier));
    const auto value = values.find(name);
    if (value != values.end() && (!braced || rest.substr(name.size()).starts_with('}'))) {
      result += value->second;
      text.remove_prefix(name.size() + (braced ? 2 : 0));
    } else {
      result += '$';
      if (text.starts_with('$')) text.remove_prefix(1);
    }
  }
  return result.append(text);
}

}  // namespace clushible::groups
