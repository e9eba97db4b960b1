// Which hosts a commit can reach, so that `impact` need not check the others. When in doubt: all.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "clushible/messages/inventory.hpp"
#include "clushible/messages/survey.hpp"

namespace clushible::rollout {

struct Change {
  std::vector<std::string> paths;  // relative to the project directory
  // Whether the playbook's sources have any of these texts in them.
  std::function<bool(const std::vector<std::string>&)> mentions;
  std::vector<std::filesystem::path> linked;  // what symbolic links lead to
};

// Names among `targets`, by which the survey counts; nothing if any host may be reached. `listing`
// has the project's files.
std::optional<std::vector<std::string>> hosts_reached(const Change& change,
                                                      const messages::Survey& survey,
                                                      const std::vector<std::string>& targets,
                                                      const messages::Inventory& inventory,
                                                      const std::string& listing);

}  // namespace clushible::rollout
