#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/config/describe.hpp"
#include "clushible/config/flag_warnings.hpp"
#include "clushible/config/load.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::cli {
namespace {

// Ansible's -a gives a module its arguments, so ours is easily typed by mistake.
void check_conflicts(const config::Settings& flags) {
  const config::CommandLine& line = flags.line;
  const messages::Inquiry& inquiry = flags.runner.inquiry;
  const std::string& playbook = line.operands.empty() ? flags.runner.playbook : line.operands[0];
  if (line.command.empty() && !playbook.empty() &&
      !(inquiry.module.empty() && inquiry.arguments.empty())) {
    throw base::Error(
        "-m and --args take the place of a playbook, but '{}' was given too; give the module's "
        "arguments with --args, since -a means all hosts",
        playbook);
  }
  const config::Selection& hosts = flags.selection;
  if (line.command != "nodeset" && hosts.all &&
      !(hosts.targets.empty() && hosts.hostfiles.empty())) {
    throw base::Error(
        "-a is --all here, as in clush, but {} names hosts too; give only one of the two",
        hosts.targets.empty() ? "--hostfile" : "-w");
  }
}

void check_operands(const Command& command, config::CommandLine& line,
                    const std::vector<std::string>& names) {
  if (line.operands.empty() || command.operands == Operands::many) return;
  const auto& first = line.operands[0];
  if (command.name.empty() && first.find_first_of("./") == std::string::npos) {
    if (const auto near = base::nearest(first, names)) {
      throw base::Error("unknown command '{}'; did you mean '{}'?", first, *near);
    }
    throw base::Error("'{0}' is no command; give targets with -w, or a playbook as ./{0}", first);
  }
  if (command.operands == Operands::playbook) {
    config::take_playbook(line);
  } else if (command.operands == Operands::none || line.operands.size() > 1) {
    throw base::Error("unexpected argument '{}'; see 'clushible {} --help'", line.operands.back(),
                      command.name);
  }
}

}  // namespace

int dispatch(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == "__complete") return complete_line(words[1]);
  if (!words.empty() && words[0] == "help") {
    return dispatch(words.size() == 1 ? std::vector<std::string>{"--help"}
                                      : std::vector<std::string>{words[1], "--help"});
  }
  const auto all = commands();
  std::vector<std::string> names;
  for (const auto& command : all) {
    if (!command.name.empty()) names.emplace_back(command.name);
  }
  auto line = config::parse_command_line(words, names);
  const auto& command = *std::ranges::find(all, line.command, &Command::name);

  const auto flags = config::load_flags(line);
  if (flags.help || flags.help_all) {
    sys::print(help_page(command, flags.help_all));
  } else if (flags.version) {
    sys::print("clushible " CLUSHIBLE_VERSION "\n");
  } else if (flags.dump_template) {
    sys::print(config::config_template());
  } else {
    check_conflicts(flags);
    check_operands(command, line, names);
    auto settings = command.reads_files ? config::load(line) : flags;
    // `lint` and `doctor` ignore -m, --raw and the listing flags.
    if (command.name == "lint" || command.name == "doctor") settings.runner.inquiry = {};
    for (const auto& warning : settings.warnings) sys::warn(warning);
    for (const auto& warning : config::flag_warnings(line)) sys::warn(warning);
    if (const auto note = config::flag_note(settings)) sys::say("note: " + *note);
    if (settings.verbose >= 3) {
      sys::say("effective settings:\n" + config::describe_settings(settings));
    }
    return command.run(settings);
  }
  return 0;
}

}  // namespace clushible::cli
