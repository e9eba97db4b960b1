// The shells' completion scripts hold no list of their own. They pass the line up to the cursor,
// and get what could be appended to it; with no answer they complete file names.
#include <algorithm>
#include <set>

#include "clushible/base/decode.hpp"
#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/config/flag_warnings.hpp"
#include "clushible/config/load.hpp"
#include "clushible/config/table.hpp"
#include "clushible/selection/sources.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::cli {
namespace {

// The last word is the one being typed, and may be empty or inside a quote.
std::vector<std::string> typed_words(const std::string& line) {
  for (const char* end : {"x", "x'", "x\""}) {
    try {
      auto words = base::shell_split(line + end);
      words.back().pop_back();
      return words;
    } catch (const base::Error&) {
      continue;
    }
  }
  return {};
}

class Completer {
 public:
  explicit Completer(std::vector<std::string> words)
      : word_(words.back()),
        before_(words.begin() + 1, words.end() - 1),
        table_(config::option_table(defaults_)) {
    for (const auto& command : commands()) {
      if (!command.name.empty()) names_.emplace_back(command.name);
    }
    const auto command = std::ranges::find_first_of(before_, names_);
    if (command != before_.end()) command_ = *command;
  }

  std::set<std::string> endings() && {
    const auto* option = take_pending_option();
    if (option != nullptr) {
      offer(option->field.choices);
      if (option->argument() == "NODES") offer_groups();
      if (option->argument() == "SOURCE") {
        offer(selection::make_resolver(settings(), false).sources());
      }
      if (option->argument() == "STATE") {
        offer(selection::make_resolver(settings(), false).list("last").names);
      }
    } else if (word_.starts_with('-')) {
      offer_flags();
    } else if (command_ == "nodeset") {
      offer_groups();
    } else if (command_.empty() && !has_targets()) {
      offer(names_);
    }
    return std::move(completion_);
  }

 private:
  // The option whose value is being typed. Its flag is taken off the line.
  const config::Option* take_pending_option() {
    const auto equals = word_.starts_with("--") ? word_.find('=') : std::string::npos;
    if (equals != std::string::npos) {
      before_.push_back(word_.substr(0, equals));
      word_.erase(0, equals + 1);
    }
    const config::Option* found = nullptr;
    for (const auto& option : table_) {
      const bool applies = option.command.empty() ? found == nullptr : option.command == command_;
      if (applies && !before_.empty() && std::ranges::count(option.flags(), before_.back()) != 0) {
        found = &option;
      }
    }
    if (found == nullptr || !found->field.takes_argument()) return nullptr;
    before_.pop_back();
    return found;
  }

  // Then the line is a run, and a bare word is its playbook.
  bool has_targets() const {
    return config::load_flags(config::parse_command_line(before_)).selection.names_targets();
  }

  config::Settings settings() const {
    auto settings = config::load(config::parse_command_line(before_, names_));
    settings.groups.timeout = base::Millis(3000);
    return settings;
  }

  void offer(const std::vector<std::string>& candidates, const std::string& before = "",
             const std::string& after = "") {
    for (const auto& candidate : candidates) {
      const auto whole = fmt::format("{}{}{}", before, candidate, after);
      // The shell inserts it as it is, and a group's name comes from anywhere.
      if (whole.starts_with(word_) && base::shell_quote(whole) == whole) {
        completion_.insert(whole.substr(word_.size()));
      }
    }
  }

  void offer_flags() {
    for (const auto& option : table_) {
      if (option.is(config::refused) || option.flags().empty()) continue;
      if (!option.command.empty() && option.command != command_) continue;
      if (!config::applies_to(command_, option)) continue;
      offer({option.long_flag()});
      if (option.negatable() && word_.starts_with("--no")) {
        offer({"--no-" + option.long_flag().substr(2)});
      }
    }
  }

  void offer_groups() {
    word_.erase(0, word_.find_last_of(",!&^") + 1);
    if (!word_.empty() && word_[0] != '@') return;
    const auto loaded = settings();
    auto resolver = selection::make_resolver(loaded, false);
    if (const auto colon = word_.find(':'); colon != std::string::npos) {
      offer(resolver.list(word_.substr(1, colon - 1)).names, word_.substr(0, colon + 1));
    } else {
      offer(resolver.sources(), "@", ":");
      offer(resolver.list("").names, "@");
    }
  }

  std::string word_;
  std::vector<std::string> before_, names_;
  std::string command_;
  config::Settings defaults_;
  std::vector<config::Option> table_;
  std::set<std::string> completion_;
};

}  // namespace

int complete_line(const std::string& line) {
  auto words = typed_words(line);
  if (words.size() < 2) return 0;
  for (const auto& ending : Completer(std::move(words)).endings()) sys::print(ending + "\n");
  return 0;
}

}  // namespace clushible::cli
