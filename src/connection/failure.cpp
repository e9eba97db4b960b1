#include "failure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "clushible/base/text.hpp"

namespace clushible::connection {

Failure dropped_before_login() {
  return {
      "the server dropped the connection before the login; see its MaxStartups and "
      "PerSourcePenalties",
      Next::try_again};
}

std::string last_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (const auto line : base::split(text, '\n')) {
    auto words = base::trim(line);
    if (words.ends_with('.')) words.remove_suffix(1);
    if (!words.empty() && !words.starts_with("debug")) lines.push_back(words.substr(0, 300));
  }
  if (lines.size() > 3) lines.erase(lines.begin(), lines.end() - 3);
  return base::printable(fmt::to_string(fmt::join(lines, "; ")));
}

std::string without_verbose_lines(std::string_view errors) {
  auto lines = base::split(errors, '\n');
  std::erase_if(lines, [](std::string_view line) {
    return line.starts_with("Authenticated to ") || line.starts_with("Transferred: sent ") ||
           line.starts_with("Bytes per second: ");
  });
  return fmt::to_string(fmt::join(lines, "\n"));
}

Failure diagnose_ssh(std::string_view errors, const std::string& runner) {
  const auto says = [&](std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(phrases,
                               [&](auto text) { return errors.find(text) != errors.npos; });
  };
  const auto by_hand = fmt::format("'ssh {}'", base::shell_quote(runner));
  if (says({"Host key verification failed"})) {
    if (says({"REVOKED HOST KEY", "revoked by file"})) return {"its host key is revoked"};
    if (says({"IDENTIFICATION HAS CHANGED"})) {
      return {fmt::format("its host key has changed; {} shows how to remove the old one", by_hand)};
    }
    return {fmt::format("its host key is not known; check and accept it with {}", by_hand)};
  }
  if (says({"Permission denied ("})) {
    return {fmt::format("{}; {} must work without a prompt", last_lines(errors), by_hand)};
  }
  // A proxy that fails ends the same way, but says why first.
  if (!says({"failed", "refused", "timed out", "Could not", "not found", "No such", "invalid"})) {
    if (says({"_exchange_identification: ", "banner exchange: "})) return dropped_before_login();
    // OpenSSH 9.6 and later print only this for a dropped connection, and the same for a denied
    // account.
    if (says({"Connection closed by ", "Connection reset by "})) {
      return {last_lines(errors), Next::try_verbosely};
    }
  }
  if (const auto words = last_lines(errors); !words.empty()) return {words};
  return {fmt::format("ssh ended without a word; try {}", by_hand)};
}

}  // namespace clushible::connection
