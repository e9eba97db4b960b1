// What Ansible itself prints: the lines of each batch under --raw, and those of the site's
// callbacks. They are kept nowhere, since they can hold secrets.
#pragma once

#include <optional>
#include <string_view>

#include "clushible/config/settings.hpp"
#include "clushible/messages/callbacks.hpp"
#include "clushible/progress/display.hpp"

namespace clushible::rollout {

// In place of ansible-playbook, callbacks take the output for what it is. Otherwise it is a file.
messages::Terminal terminal_for(const config::Settings& settings);

class AnsibleOutput {
 public:
  AnsibleOutput(const config::Settings& settings, progress::Display& display);

  // With a heading wherever another batch takes over.
  void add(events::AttemptId attempt, std::string_view runner, std::string_view lines);
  // Whether all is written now.
  bool add(const messages::CallbackOutput& output);
  bool offer();
  // Waits for the reader. Gives the reason if some was left out.
  std::string drain();

 private:
  progress::Display& display_;
  progress::NonBlockingWriter out_, errors_;
  std::optional<events::AttemptId> speaker_;
  bool is_ansible_, is_quiet_;
};

}  // namespace clushible::rollout
