// runs/ID.secrets holds what the run's journal withholds. Only its owner can read it, whoever may
// read the journal.
#pragma once

#include <filesystem>

#include "clushible/events/event.hpp"

namespace clushible::journal {

std::filesystem::path secrets_path(std::filesystem::path journal);

// False, with `errno` set, if the file cannot be written.
bool save_secrets(const std::filesystem::path& journal, const events::Repeatable& whole);

// Puts back what was withheld. Throws `base::Error` if this user cannot have it.
void restore_secrets(const std::filesystem::path& journal, events::RunStarted& run);

}  // namespace clushible::journal
