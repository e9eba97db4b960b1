// The options that ask for more than each task's outcome: whole results, raw output, listings, one
// module, facts.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clushible::messages {

// Which whole results are stored. Each value includes those before it.
enum class Keep : std::uint8_t { failed, changed, all };

struct Inquiry {
  Keep keep = Keep::failed;
  bool raw = false;                  // Ansible's own output, as it comes
  std::vector<std::string> listing;  // flags such as --list-tasks; nothing runs if there are any
  std::string module, arguments;     // one module, in place of a playbook
  std::vector<std::string> facts;    // the dotted paths to pick from that module's facts
  bool compares = false;            // for `impact`: a task that a check cannot run says so, and the
                                    // whole result of a change is a digest of what it would do
  std::vector<std::string> vaults;  // texts of both commits, whose secrets are all hidden
  bool as_ansible = false;          // clushible stands in for ansible-playbook
  std::string limit;        // Ansible's own, which then also covers the hosts that tasks add
  std::uint32_t forks = 0;  // for `ansible_forks`, if its command line has them
};

}  // namespace clushible::messages
