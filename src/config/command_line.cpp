#include "clushible/config/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/config/table.hpp"

namespace clushible::config {
namespace {

// The Python clushible takes any prefix that fits just one of its long flags, whatever others we
// have.
std::optional<std::string> original_flag(const std::string& prefix) {
  constexpr std::string_view flags =
      "--check --config --disable-target-validation --distribution --dry-run "
      "--dump-config-template --forks --fscale --help --inventory --logging-level --nsets "
      "--partition-only --playbook --playbook-cmd --project-dir --runners --skip-tags --tags "
      "--targets --transport --valid-targets --vault-password-file --verbose --version";
  auto fitting = base::split(flags, ' ');
  std::erase_if(fitting, [&](std::string_view flag) { return !flag.starts_with(prefix); });
  return fitting.size() == 1 ? std::optional<std::string>(fitting[0]) : std::nullopt;
}

class LineParser {
 public:
  LineParser(const std::vector<std::string>& words, const std::vector<std::string>& commands)
      : words_(words), commands_(commands), table_(option_table(scratch_)) {
    index_flags();
  }

  CommandLine parse() && {
    while (next_ < words_.size()) {
      const auto& word = words_[next_++];
      if (word == "--") {
        after_dashes_ = true;
        index_flags();
      } else if (word.starts_with("--")) {
        long_flag(word);
      } else if (word.size() > 1 && word[0] == '-' && !is_negative_range(word)) {
        short_flags(word);
      } else {
        operand(word);
      }
    }
    return std::move(line_);
  }

 private:
  struct Meaning {
    std::size_t option = 0;
    bool negated = false;
    auto operator<=>(const Meaning&) const = default;
  };

  bool is_negative_range(const std::string& word) const {
    return line_.command == "nodeset" && base::is_digit(word[1]);
  }

  void index_flags() {
    flags_.clear();
    for (std::size_t i = 0; i < table_.size(); ++i) {
      const auto& option = table_[i];
      if (!option.command.empty() && option.command != line_.command) continue;
      for (const auto& name : option.flags(after_dashes_)) {
        if (!option.command.empty() || !flags_.contains(name)) flags_[name] = {i, false};
      }
      if (option.negatable() && !after_dashes_ && !option.long_flag().empty()) {
        flags_["--no-" + option.long_flag().substr(2)] = {i, true};
      }
    }
  }

  void operand(const std::string& word) {
    const bool first = line_.command.empty() && line_.operands.empty() && !after_dashes_;
    if (first && std::ranges::find(commands_, word) != commands_.end()) {
      line_.command = word;
      index_flags();
    } else {
      line_.operands.push_back(word);
    }
  }

  // Taken as an abbreviation, `--state failed` would name a directory, and `--host n1` a file.
  void refuse_flag_of_other_commands(const std::string& name) const {
    std::vector<std::string_view> owners;
    for (const auto& option : table_) {
      if (std::ranges::count(option.flags(), name) != 0) owners.push_back(option.command);
    }
    if (owners.empty()) return;
    throw base::Error("'{}' is an option only after the command {}", name,
                      fmt::join(owners, " or "));
  }

  std::optional<Meaning> look_up(const std::string& name) const {
    if (const auto exact = flags_.find(name); exact != flags_.end()) return exact->second;
    if (!after_dashes_) {
      const auto original = original_flag(name);
      if (original && line_.command.empty()) return flags_.at(*original);
      refuse_flag_of_other_commands(name);
    }
    std::set<Meaning> meanings;
    std::vector<std::string> names;
    for (const auto& [candidate, meaning] : flags_) {
      if (candidate.starts_with(name) && meanings.insert(meaning).second) {
        names.push_back(candidate);
      }
    }
    if (meanings.size() > 1) {
      throw base::Error("'{}' could be {}; spell it out", name, fmt::join(names, " or "));
    }
    return meanings.empty() ? std::nullopt : std::optional(*meanings.begin());
  }

  void long_flag(const std::string& word) {
    const auto equals = word.find('=');
    const auto name = word.substr(0, equals);
    const auto joined =
        equals == std::string::npos ? std::nullopt : std::optional(word.substr(equals + 1));
    if (const auto meaning = look_up(name)) {
      assign(*meaning, name, joined);
    } else if (after_dashes_) {
      // A newer Ansible or a site's wrapper may know it.
      line_.assignments.push_back({unknown_option, word});
      if (!joined && next_ < words_.size() && !words_[next_].starts_with('-')) {
        line_.assignments.push_back({unknown_option, words_[next_++]});
      }
    } else {
      unknown(name);
    }
  }

  void short_flags(const std::string& word) {
    for (std::size_t at = 1; at < word.size(); ++at) {
      const std::string name{'-', word[at]};
      const auto found = flags_.find(name);
      if (found == flags_.end()) unknown(at == 1 ? word.substr(0, word.find('=')) : name);
      if (table_[found->second.option].field.takes_argument() && at + 1 < word.size()) {
        assign(found->second, name, word.substr(at + (word[at + 1] == '=' ? 2 : 1)));
        return;
      }
      assign(found->second, name, std::nullopt);
    }
  }

  [[noreturn]] void unknown(const std::string& name) const {
    std::vector<std::string> names;
    for (const auto& [candidate, meaning] : flags_) {
      if (candidate.starts_with("--")) names.push_back(candidate);
    }
    const auto near = name.size() > 3 ? base::nearest(name, names) : std::nullopt;
    if (near) throw base::Error("unknown option '{}'; did you mean '{}'?", name, *near);
    throw base::Error("unknown option '{}'; see 'clushible --help-all'", name);
  }

  std::string next_value(const Option& option, const std::string& name) {
    // `--tags --check` must not swallow the check.
    const auto is_flag = [&](const std::string& word) {
      if (flags_.contains(word) && word != "-o") return true;
      return word.size() > 1 && word[0] == '-' && (!option.is(dashed) || word[1] == '-');
    };
    if (next_ == words_.size() || is_flag(words_[next_])) {
      throw base::Error("{} needs a value: {} {}", name, name, option.argument());
    }
    return words_[next_++];
  }

  void assign(Meaning meaning, const std::string& name, const std::optional<std::string>& joined) {
    const auto& option = table_[meaning.option];
    if (option.is(refused)) {
      throw base::Error("{} is not supported: {}", option.long_flag(), option.help);
    }
    std::string value = option.field.shape == Shape::counter ? "+"
                        : meaning.negated                    ? "false"
                                                             : "true";
    if (option.field.takes_argument()) {
      value = joined ? *joined : next_value(option, name);
      // An empty value is most often an unset shell variable, and must not be taken to mean all
      // hosts.
      if (!option.is(dashed) && base::trim(value).empty()) {
        throw base::Error("the value of {} is empty", name);
      }
    } else if (joined) {
      throw base::Error("{} takes no value", name);
    }
    if (option.is(in_order)) {
      line_.operands.insert(line_.operands.end(), {option.long_flag(), value});
      return;
    }
    const auto ours = option.flags();
    const bool shared = after_dashes_ && std::ranges::find(ours, name) == ours.end();
    line_.assignments.push_back({meaning.option, value, shared ? option.long_flag() : name});
  }

  const std::vector<std::string>& words_;
  const std::vector<std::string>& commands_;
  Settings scratch_;
  std::vector<Option> table_;
  std::map<std::string, Meaning> flags_;
  std::size_t next_ = 0;
  bool after_dashes_ = false;
  CommandLine line_;
};

}  // namespace

CommandLine parse_command_line(const std::vector<std::string>& words,
                               const std::vector<std::string>& commands) {
  return LineParser(words, commands).parse();
}

void take_playbook(CommandLine& line) {
  std::string flag = "--playbook=";
  for (const std::string& operand : std::exchange(line.operands, {})) {
    auto playbook = parse_command_line({flag + operand}).assignments[0];
    const auto named = std::ranges::find(line.assignments, playbook.option, &Assignment::option);
    if (named != line.assignments.end() && !named->spelling.empty()) {
      throw base::Error(
          "got both '{}' and {} '{}'; join node sets with commas, and give several playbooks as "
          "arguments",
          operand, named->spelling, named->value);
    }
    playbook.spelling.clear();
    line.assignments.push_back(playbook);
    flag = "--then-playbook=";
  }
}

std::string display_command(const CommandLine& line) {
  Settings scratch;
  const auto table = option_table(scratch);
  std::vector<std::string> words{"clushible"};
  std::vector<std::string> tail{"--"};
  if (!line.command.empty()) words.push_back(line.command);
  for (const auto& [index, value, spelling] : line.assignments) {
    if (index == unknown_option) {
      tail.push_back(value);
      continue;
    }
    const auto& option = table[index];
    if (!spelling.empty()) (option.flags().empty() ? tail : words).push_back(spelling);
    if (option.field.takes_argument()) words.push_back(option.is(secret) ? "..." : value);
  }
  words.insert(words.end(), line.operands.begin(), line.operands.end());
  if (tail.size() > 1) words.insert(words.end(), tail.begin(), tail.end());
  return base::shell_join(words);
}

}  // namespace clushible::config
