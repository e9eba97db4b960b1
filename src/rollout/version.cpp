#include "clushible/rollout/version.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "clushible/base/digest.hpp"
#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/config/load.hpp"
#include "clushible/project/changes.hpp"
#include "clushible/runner/environment.hpp"

namespace clushible::rollout {
namespace {

// Flags that cannot change a run's result. Every other flag counts, even one that only a newer
// Ansible knows.
constexpr auto neutral_flags = std::to_array<std::string_view>(
    {"--diff", "--verbose", "--timeout", "--flush-cache", "--force-handlers", "--start-at-task",
     "--vault-id", "--private-key", "--become-password-file", "--connection-password-file",
     "--ssh-common-args", "--ssh-extra-args", "--scp-extra-args", "--sftp-extra-args"});

std::string_view flag_of(std::string_view word) {
  return word.substr(0, word.find('='));
}

// It decides whether a run gets in, and not what it does there.
bool is_password(std::string_view variable) {
  return variable.starts_with("ANSIBLE_") &&
         (variable.ends_with("_PASS") || variable.ends_with("_PASSWORD"));
}

}  // namespace

std::string options_digest(const runner::Options& options) {
  std::vector<std::string> words = options.arguments;
  std::erase_if(
      words, [](const auto& word) { return std::ranges::count(neutral_flags, flag_of(word)) > 0; });
  for (const std::string& inventory : options.inventory) {
    const auto path = std::filesystem::path(options.project_dir) / inventory / "";
    words.push_back("--inventory=" + path.lexically_normal().string());
  }
  if (!options.skip_tags.empty()) words.push_back("--skip-tags=" + options.skip_tags);
  for (const std::string& variable : runner::fingerprints(runner::environment_of(options), "")) {
    words.push_back("--env=" + variable);
  }
  // Only the order among the values of one flag matters.
  std::ranges::stable_sort(words, {}, [](const std::string& word) { return flag_of(word); });
  return base::hex_digest(base::shell_join(words));
}

std::string shared_options_digest(runner::Options options) {
  auto environment = runner::environment_of(options);
  std::erase_if(environment, [](const auto& variable) { return is_password(variable.first); });
  options.forward_env = false;
  options.environment.clear();
  for (const auto& [name, value] : environment) {
    options.environment.push_back(fmt::format("{}={}", name, value));
  }
  std::string digest = options_digest(options);
  if (runner::fingerprints(environment, "").empty() &&
      config::without_secrets(options.arguments) == options.arguments) {
    return digest;
  }
  constexpr int rounds = 200'000;
  const std::vector<unsigned char> salt(options.project_dir.begin(), options.project_dir.end());
  std::array<unsigned char, 8> slow{};
  if (PKCS5_PBKDF2_HMAC(digest.data(), static_cast<int>(digest.size()), salt.data(),
                        static_cast<int>(salt.size()), rounds, EVP_sha256(), slow.size(),
                        slow.data()) != 1) {
    throw base::Error("OpenSSL cannot compute PBKDF2 with SHA-256");
  }
  return fmt::format("{:02x}", fmt::join(slow, ""));
}

void require_same_project(const state::RunState& check, const events::ProjectListed& project) {
  const std::string& checked = check.project().listing;
  if (checked.empty()) {
    throw base::Error(
        "check {} did not record the project's files, so nobody can tell whether they have "
        "changed; run the check again",
        check.run().id);
  }
  auto changes = project::describe_changes(checked, project.listing);
  for (const auto& [name, digest] : check.files_read()) {
    const auto now = project.known.find(name);
    const std::string change = name + " (edited)";
    if (now != project.known.end() && now->second != digest &&
        digest != events::FilesRead::is_output && std::ranges::count(changes, change) == 0) {
      changes.push_back(change);
    }
  }
  if (changes.empty()) return;
  throw base::Error(
      "the project has changed since check {}: {}\nrun the check again, and apply that one",
      check.run().id, base::some_of(changes));
}

}  // namespace clushible::rollout
