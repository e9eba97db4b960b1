#include <algorithm>

#include "clushible/base/text.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/config/load.hpp"
#include "clushible/config/table.hpp"

namespace clushible::config {
namespace {

// Options that say what was run are replayed even if they came from a file. Those that say how it
// ran, and the guards, are read from the files again.
bool pinned(const Option& option) {
  const auto name = option.long_flag();
  return name == "--config" || name == "--cluster" ||
         (option.key().starts_with("ansible.") && name != "--forks" && !option.is(additive));
}

void append_flags(std::vector<std::string>& words, const Option& option,
                  const std::vector<std::string>& values) {
  const auto name = option.long_flag();
  if (option.field.shape == Shape::words) {
    words.push_back(name + "=" + base::shell_join(values));
    return;
  }
  for (const auto& value : values) {
    if (option.field.takes_argument()) {
      words.push_back(name + "=" + value);
    } else {
      words.push_back(value == "false" ? "--no-" + name.substr(2) : name);
    }
  }
}

}  // namespace

std::vector<std::string> replay_flags(const Settings& settings) {
  Settings copy;
  const auto table = option_table(copy);
  copy = settings;
  std::map<std::size_t, std::vector<std::string>> typed;
  for (const auto& given : settings.line.assignments) typed[given.option].push_back(given.value);

  std::vector<std::string> words;
  if (settings.line.is_ansibles) words.emplace_back(drop_in);
  std::vector<std::string> tail;
  for (std::size_t i = 0; i < table.size(); ++i) {
    const auto& option = table[i];
    if (option.is(once) || !option.command.empty()) continue;
    const bool in_use = settings.origins.contains(i) || option.field.shape == Shape::path;
    if (typed.contains(i) || (pinned(option) && in_use)) {
      append_flags(option.flags().empty() ? tail : words, option,
                   option.is(additive) ? typed[i] : option.field.get());
    }
  }
  tail.insert(tail.end(), typed[unknown_option].begin(), typed[unknown_option].end());
  if (!tail.empty()) words.emplace_back("--");
  words.insert(words.end(), tail.begin(), tail.end());
  return words;
}

std::vector<std::string> without_secrets(std::vector<std::string> replay) {
  Settings scratch;
  for (const Option& option : option_table(scratch)) {
    if (!option.is(secret)) continue;
    const std::string flag = option.long_flag() + "=";
    for (std::string& word : replay) {
      // A file that is not there, so that these flags cannot be run by mistake.
      if (word.starts_with(flag) && !word.starts_with("--extra-vars=@")) word = flag + "@/withheld";
    }
  }
  return replay;
}

Settings load_replay(const std::vector<std::string>& replay, const CommandLine& now) {
  Settings scratch;
  const auto table = option_table(scratch);
  auto line = now;
  line.assignments = parse_command_line(replay).assignments;
  line.is_ansibles = !replay.empty() && replay[0] == drop_in;
  std::erase_if(line.assignments, [&](const Assignment& old) {
    return old.option != unknown_option && !table[old.option].is(additive) &&
           std::ranges::count(now.assignments, old.option, &Assignment::option) != 0;
  });
  line.assignments.insert(line.assignments.end(), now.assignments.begin(), now.assignments.end());
  return load(line);
}

}  // namespace clushible::config
