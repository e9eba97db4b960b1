// Equal results are stored once: a later one points at the record of the first, and has only the
// values in which it differs (folding/stencil.hpp).
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "clushible/journal/codec.hpp"

namespace clushible::journal {

// The writer's side. It is given every event, in order.
class RepeatFinder {
 public:
  // Adds the event's record to `bytes`, at whose end the journal has the size `offset`.
  void encode(const events::Event& event, std::uint64_t offset, std::string& bytes);

 private:
  std::optional<Repeat> find(const events::TaskFinished& result, std::uint64_t offset);

  std::vector<std::string> targets_;
  std::map<std::pair<std::uint64_t, std::size_t>, std::uint64_t> offsets_;  // by two digests
};

// The reader's side.
class RepeatFiller {
 public:
  // The result whose record starts at an offset, if there is one.
  using Fetch = std::function<std::optional<events::TaskFinished>(std::uint64_t)>;

  void see(const events::Event& event);
  // False if the repeat points at nothing that fits.
  bool fill(events::TaskFinished& result, const Repeat& repeat, const Fetch& fetch);

 private:
  std::vector<std::string> targets_;
  std::map<std::uint64_t, events::Detail> stencils_;
  std::size_t bytes_ = 0;
};

}  // namespace clushible::journal
