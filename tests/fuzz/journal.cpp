// The input is a journal whose checksums are made right, so that mutations reach the fields. Its
// events must survive encoding, and every view of the state that they give must be drawn.
#include <cstdint>
#include <cstdlib>

#include "clushible/journal/codec.hpp"
#include "clushible/progress/frame.hpp"
#include "clushible/report/comparison.hpp"
#include "clushible/report/formats.hpp"
#include "clushible/report/text.hpp"
#include "journal/wire.hpp"

namespace {

using namespace clushible;

std::string with_right_checksums(std::string_view records) {
  std::string bytes;
  for (std::string payload; !records.empty();) {
    journal::wire::Input input(records);
    if (!input.get(payload)) break;
    journal::wire::Output output(bytes);
    const auto start = output.begin_record();
    bytes += payload;
    output.end_record(start);
    records.remove_prefix(std::min(records.size(), records.size() - input.left() + 4));
  }
  return bytes;
}

void must_not_steer(const std::string& text) {
  if (text.find_first_of("\x1b\r") != std::string::npos) std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view records(reinterpret_cast<const char*>(data), size);
  if (records.starts_with(journal::header)) records.remove_prefix(journal::header.size());
  journal::decode(records, [](const events::Event&) {});

  state::RunState state;
  std::string once;
  std::string twice;
  journal::decode(with_right_checksums(records), [&](const events::Event& event) {
    state.apply(event);
    journal::encode(event, once);
  });
  journal::decode(once, [&](const events::Event& event) { journal::encode(event, twice); });
  if (once != twice) std::abort();

  for (const auto format : {report::json, report::junit, report::prometheus}) {
    must_not_steer(format(state, {}));
  }
  must_not_steer(report::text(state, {}, {}));
  must_not_steer(report::comparison(state, state, {}));
  for (const auto& line : progress::frame(state, {state.elapsed()}, {}, {})) must_not_steer(line);
  return 0;
}
