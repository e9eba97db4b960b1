// Events as bytes; docs/internals/formats.md describes the format.
//
// A journal is a line that names its format, then records that each carry a length and a checksum.
// Whatever the bytes, decoding gives a prefix of the events that were written, and never more.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/events/event.hpp"

namespace clushible::journal {

inline constexpr std::string_view header = "clushible journal 1\n";

// Stored after a TaskFinished in place of a detail that an earlier record holds; see repeats.hpp.
struct Repeat {
  std::uint64_t offset = 0;  // of that record in the journal
  std::vector<std::string> values;
};

// Adds the event's record to `bytes`.
void encode(const events::Event& event, std::string& bytes, const Repeat* repeat = nullptr);

using Sink = std::function<void(const events::Event&)>;
// Gives the result its detail, or else returns false.
using Filler = std::function<bool(events::TaskFinished&, const Repeat&)>;

struct Decoded {
  std::size_t bytes = 0;  // taken by whole, sound records
  bool damaged = false;   // what follows them is wrong, not merely short
};

// Gives `sink` the events in `records`, which starts at a record, up to `most` of them. Kinds of
// event that a later version added are passed over. Without `filler`, a repeat has no detail.
Decoded decode(std::string_view records, const Sink& sink, std::size_t most = SIZE_MAX,
               const Filler& filler = {});

// Whether `start` holds all of the header. Throws `base::Error` if it starts a file of another
// kind or of a newer format; `name` is for that message.
bool has_header(std::string_view start, std::string_view name);

}  // namespace clushible::journal
