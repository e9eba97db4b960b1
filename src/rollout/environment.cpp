#include "clushible/rollout/environment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <set>

#include "clushible/base/error.hpp"
#include "clushible/config/load.hpp"
#include "clushible/runner/environment.hpp"
#include "clushible/sys/console.hpp"

namespace clushible::rollout {
namespace {

std::set<std::string> names_in(const std::vector<std::string>& words) {
  std::set<std::string> names;
  for (const std::string& word : words) names.insert(word.substr(0, word.find('=')));
  return names;
}

}  // namespace

void repeat_environment(const events::RunStarted& earlier, const config::Settings& now,
                        config::Settings& settings) {
  const runner::Options typed = config::load_flags(now.line).runner;
  auto& named = settings.runner.environment;
  for (const std::string& name : names_in(earlier.environment)) {
    if (typed.forward_env && std::getenv(name.c_str()) != nullptr) {
      named.insert(named.begin(), name);
    }
  }
  const auto found = runner::fingerprints(runner::environment_of(settings.runner), earlier.id);
  std::vector<std::string> odd;
  std::ranges::set_symmetric_difference(
      std::set(found.begin(), found.end()),
      std::set(earlier.environment.begin(), earlier.environment.end()), std::back_inserter(odd));
  if (odd.empty()) return;
  const auto names = names_in(odd);
  const auto text = fmt::format("the environment differs from that of run {} in {}", earlier.id,
                                fmt::join(names, ", "));
  if (typed.forward_env && !std::ranges::includes(names_in(typed.environment), names)) {
    throw base::Error("{}; set it as it was, or give --env NAME[=VALUE] for each", text);
  }
  sys::warn(text);
}

}  // namespace clushible::rollout
