#include "clushible/runner/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <cstdlib>
#include <string_view>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"

namespace clushible::runner {
namespace {

bool only_changes_output(std::string_view name) {
  constexpr auto prefixes = std::to_array<std::string_view>(
      {"ANSIBLE_COLOR_", "ANSIBLE_COW_", "ANSIBLE_DISPLAY_", "ANSIBLE_FORCE_COLOR",
       "ANSIBLE_LOG_PATH", "ANSIBLE_NOCO", "ANSIBLE_STDOUT_CALLBACK", "ANSIBLE_VERBOSITY"});
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

void add(Environment& environment, const std::string& word) {
  if (const auto equals = word.find('='); equals != std::string::npos) {
    environment[word.substr(0, equals)] = word.substr(equals + 1);
  } else if (const char* value = std::getenv(word.c_str())) {
    environment[word] = value;
  } else {
    throw base::Error("--env {0}: it is not set here; export it, or write {0}=VALUE", word);
  }
}

}  // namespace

Environment environment_of(const Options& options) {
  Environment environment;
  for (char** entry = environ; options.forward_env && *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with("ANSIBLE_")) add(environment, *entry);
  }
  for (const std::string& word : options.environment) add(environment, word);
  return environment;
}

Environment portable_environment() {
  constexpr std::string_view local =
      "_= ANSIBLE_ BASH CLUSHIBLE_ CONDA DBUS_ DISPLAY= ENV= HOME= HOSTNAME= KRB5 LANG LC_ LD_ "
      "LOGNAME= MAIL= OLDPWD= PATH= PWD= PYTHON SHELL= SHLVL= SLURM_ SSH_ SUDO_ TEMP= TERM TMP= "
      "TMPDIR= USER= VIRTUAL_ENV XDG_";
  const auto prefixes = base::split(local, ' ');
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto is_local = [&](std::string_view prefix) { return text.starts_with(prefix); };
    if (text.find('=') > 0 && text.find('=') != text.npos &&
        std::ranges::none_of(prefixes, is_local))
      add(environment, *entry);
  }
  return environment;
}

std::vector<std::string> fingerprints(const Environment& environment, const std::string& salt) {
  const boost::uuids::name_generator_sha1 digest(boost::uuids::ns::oid());
  std::vector<std::string> found;
  for (const auto& [name, value] : environment) {
    if (!only_changes_output(name)) {
      found.push_back(fmt::format("{}={}", name, to_string(digest(salt + value))));
    }
  }
  return found;
}

}  // namespace clushible::runner
