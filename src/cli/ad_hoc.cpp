// Ad hoc commands: -m, `clushible facts`, and listing flags such as --list-tasks.
#include <algorithm>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/cli/commands.hpp"
#include "clushible/config/load.hpp"
#include "clushible/rollout/preparation.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::cli {
namespace {

bool is_dotted_name(std::string_view name, std::string_view also = {}) {
  const auto fits = [&](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || also.find(static_cast<char>(c)) != also.npos;
  };
  return std::ranges::all_of(base::split(name, '.'), [&](std::string_view part) {
    return !part.empty() && std::ranges::all_of(part, fits);
  });
}

void take_module(config::Settings& settings) {
  messages::Inquiry& inquiry = settings.runner.inquiry;
  if (inquiry.module.empty()) inquiry.module = "command";
  if (!is_dotted_name(inquiry.module, "-")) {
    throw base::Error("'{}' is no module's name; give its arguments with --args", inquiry.module);
  }
  if (!inquiry.listing.empty()) {
    throw base::Error("{} needs a playbook, not -m", inquiry.listing.front());
  }
  const config::Settings typed = config::load_flags(settings.line);
  if (typed.rollout.stale && inquiry.facts.empty())
    throw base::Error("--stale needs a playbook, not -m");
  settings.rollout.stale.reset();
  settings.engine.records_boots = false;  // the state of hosts leaves such runs out
  // A check skips commands, so under the site's `converge` they would never run.
  settings.rollout.converge = typed.rollout.converge;
  settings.runner.playbook = "-m " + inquiry.module;
}

}  // namespace

config::Settings with_ad_hoc_options(config::Settings settings) {
  const messages::Inquiry& inquiry = settings.runner.inquiry;
  if (!inquiry.module.empty() || !inquiry.arguments.empty()) take_module(settings);
  if (inquiry.raw) {
    auto& words = settings.runner.arguments;
    words.insert(words.end(), settings.verbose, "--verbose");
  }
  return settings;
}

int print_listing(const config::Settings& given) {
  config::Settings settings = given;
  // Nothing runs, so no host needs guarding.
  settings.selection.disable_validation = settings.selection.allow_protected = true;
  const bool is_narrowed = settings.selection.names_targets() ||
                           !settings.selection.exclude.empty() || !settings.runner.limit.empty();
  if (!settings.selection.names_targets()) settings.selection.targets = {"@inventory:all"};

  rollout::Observer observer(settings);
  rollout::Preparation preparation(settings, observer);
  sys::print(base::printable(preparation.listing(is_narrowed)));
  return 0;
}

int print_facts(const config::Settings& given) {
  config::Settings settings = given;
  messages::Inquiry& inquiry = settings.runner.inquiry;
  inquiry = {.raw = inquiry.raw, .module = "setup"};
  for (const std::string& name : given.line.operands) {
    if (!is_dotted_name(name, "-:/")) {
      throw base::Error("'{}' is no fact's name; write it as kernel or default_ipv4.address", name);
    }
    if (std::ranges::count(inquiry.facts, name) == 0) inquiry.facts.push_back(name);
  }
  if (inquiry.facts.empty()) {
    throw base::Error("name at least one fact, such as kernel or default_ipv4.address");
  }
  if (settings.view.json && (inquiry.raw || settings.report.events == "-")) {
    throw base::Error("--json needs standard output for itself; leave out --raw and --events -");
  }
  // It runs as a check, so it takes no locks and needs no window. The site's rollout settings do
  // not apply to it.
  settings.runner.check = true;
  settings.fail_on_change = false;
  settings.schedule.canary = 0;
  settings.schedule.max_failures = {};
  settings.rollout.waves.clear();
  settings.hooks.after_run.clear();
  settings.rollout.random_delay = {};
  settings.report.files = config::load_flags(given.line).report.files;
  return run_playbook(settings);
}

}  // namespace clushible::cli
