// `clushible ansible-playbook`, or a link of that name: Ansible's command line, output and status.
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/command_line.hpp"
#include "clushible/config/load.hpp"
#include "clushible/engine/engine.hpp"
#include "clushible/runner/environment.hpp"
#include "clushible/sys/console.hpp"
#include "clushible/sys/descriptor.hpp"
#include "clushible/sys/environment.hpp"

namespace clushible::cli {
namespace {

namespace fs = std::filesystem;

constexpr int bad_usage = 2, interrupted = 99;
// Set for all that a runner starts, and for the real program. It lists the programs of this name
// that have handed over already, so that no chain of links and wrappers comes back to one of them.
constexpr const char* passed_variable = "CLUSHIBLE_PASSED";

bool is_python_script(const fs::path& path) {
  std::string start(256, '\0');
  std::ifstream(path).get(start.data(), std::ssize(start));
  return start.starts_with("#!") && start.find("python") != std::string::npos;
}

[[noreturn]] void run_real_program(const std::string& configured, std::vector<std::string> words) {
  const std::string passed = sys::variable(passed_variable);
  const std::string folders = sys::variable("PATH") + ":/usr/local/bin:/usr/bin";
  std::vector<fs::path> candidates;
  if (configured.find('/') != std::string::npos) candidates.emplace_back(configured);
  for (const std::string_view folder : base::split(folders, ':')) {
    candidates.push_back(fs::path(folder.empty() ? "." : folder) / config::drop_in);
  }
  for (const fs::path& path : candidates) {
    std::error_code ignored;
    const auto is_it = [&](std::string_view other) { return fs::equivalent(path, other, ignored); };
    if (!fs::is_regular_file(path, ignored) || ::access(path.c_str(), X_OK) != 0 ||
        is_it("/proc/self/exe") || std::ranges::any_of(base::split(passed, ':'), is_it)) {
      continue;
    }
    // The real one may be called again, by a local task.
    const std::string added = is_python_script(path) ? "" : fs::absolute(path).string();
    ::setenv(passed_variable, fmt::format("{}:{}", passed, added).c_str(), 1);
    for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_DFL));
    std::vector<char*> arguments;
    words.insert(words.begin(), path);
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    ::execv(path.c_str(), arguments.data());
    throw base::Error("cannot start '{}': {}", path.string(), sys::last_error());
  }
  throw base::Error(
      "this needs the real ansible-playbook, and there is none on PATH but clushible");
}

config::Settings settings_of(const config::CommandLine& line) {
  config::Settings settings = config::load(line);
  runner::Options& runner = settings.runner;
  runner.inquiry.as_ansible = settings.report.quiet = true;
  runner.inquiry.limit = runner.limit;
  if (runner.forward_env) runner.ambient = runner::portable_environment();
  // Ansible's forks count over the whole run.
  if (const std::uint32_t forks = config::load_flags(line).schedule.forks; forks > 0) {
    const std::uint32_t most = settings.schedule.max_hosts;
    settings.schedule.max_hosts = most == 0 ? forks : std::min(most, forks);
    runner.inquiry.forks = forks;
  }
  // Nothing is left out in silence.
  config::Selection& selection = settings.selection;
  std::ranges::move(std::exchange(selection.exclude, {}),
                    std::back_inserter(selection.protected_hosts));
  if (settings.windows.outside == windows::OutsideWindow::skip) {
    settings.windows.outside = windows::OutsideWindow::fail;
  }
  return settings;
}

}  // namespace

int stand_in(const std::vector<std::string>& words) {
  if (!sys::variable(passed_variable).empty()) run_real_program({}, words);
  std::optional<config::CommandLine> line;
  try {
    line = config::parse_ansible_line(words);
    if (line) config::load_flags(*line);
  } catch (const base::Error& error) {
    sys::say(error.what());
    return bad_usage;
  }
  if (!line) run_real_program(config::load({}).runner.playbook_cmd, words);
  try {
    const config::Settings settings = settings_of(*line);
    for (const auto& warning : settings.warnings) sys::warn(warning);
    return run_playbook(settings);
  } catch (const engine::Refused& refused) {
    sys::write_all(STDERR_FILENO, base::printable(refused.said) + '\n');
    return static_cast<int>(refused.status);
  } catch (const engine::Interrupted& interruption) {
    if (interruption.signal != SIGINT) throw;
    return interrupted;
  } catch (const base::Error& error) {
    if (std::string_view(error.what()).find(" --") == std::string_view::npos) throw;
    throw base::Error("{}\nhere, only Ansible's flags work: use -l, or the config file",
                      error.what());
  }
}

}  // namespace clushible::cli
