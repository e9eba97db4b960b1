// How the project reaches the runners, and which commit it is.
#pragma once

#include <future>
#include <string>
#include <vector>

#include "clushible/config/settings.hpp"

namespace clushible::rollout {

struct Delivery {
  runner::Options options;  // under git, with the shipment and with paths that lead into it
  std::shared_future<std::string> commit;  // empty if there is none
  std::vector<std::string> warnings;
  std::shared_future<bool> is_edited;  // whether what runs differs from the commit; may be invalid
};

// Throws `base::Error` if the commit cannot be had, or lacks the playbook or another input.
Delivery deliver(const config::Settings& settings);

}  // namespace clushible::rollout
