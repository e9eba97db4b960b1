// Reads a journal, also one that is still being written, in bounded memory.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <optional>

#include "clushible/journal/repeats.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::journal {

// What cannot be opened, is no journal or has a newer format throws `base::Error`.
class Reader {
 public:
  explicit Reader(std::filesystem::path path) : path_(std::move(path)) {}

  // Gives `sink` the events that have not been given yet, up to `most` of them.
  void read(const Sink& sink, std::size_t most = SIZE_MAX);

  // Whether the last `read` stopped at bytes that are wrong, and not at the end.
  bool damaged() const { return damaged_; }
  off_t offset() const { return offset_; }

 private:
  std::filesystem::path path_;
  RepeatFiller repeats_;
  off_t offset_ = 0;
  bool damaged_ = false;
};

// Whether the run's controller is still writing the journal.
bool in_progress(const std::filesystem::path& journal);

// The first event; nothing if the journal was cut inside it.
std::optional<events::RunStarted> read_start(const std::filesystem::path& journal);

struct Recorded {
  state::RunState state;
  bool live = false;  // the run is still in progress
};

// The run as far as its journal goes. Damage adds a warning to its notices.
Recorded replay(const std::filesystem::path& journal);

}  // namespace clushible::journal
