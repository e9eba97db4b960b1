#include "clushible/journal/codec.hpp"

#include <charconv>

#include "clushible/base/error.hpp"
#include "wire.hpp"

namespace clushible::journal {
namespace {

using What = decltype(events::Event::what);

template <std::size_t... Kinds>
bool get_kind(wire::Input& input, std::size_t kind, What& what, std::index_sequence<Kinds...>) {
  return ((kind == Kinds && input.get(what.emplace<Kinds>())) || ...);
}

// False if the payload is not what its kind calls for.
bool deliver(std::string_view payload, const Sink& sink, const Filler& filler) {
  constexpr auto kinds = std::variant_size_v<What>;
  wire::Input input(payload);
  std::size_t kind = 0;
  base::Millis::rep at = 0;
  if (!input.get(kind) || !input.get(at)) return false;
  if (kind >= kinds) return true;
  events::Event event{base::Millis{at}, events::RunEnded{}};
  if (!get_kind(input, kind, event.what, std::make_index_sequence<kinds>())) return false;
  if (auto* result = std::get_if<events::TaskFinished>(&event.what);
      result != nullptr && input.left() > 0 && filler) {
    Repeat repeat;
    if (!input.get(repeat.offset) || !input.get(repeat.values) || !filler(*result, repeat))
      return false;
  }
  sink(event);
  return true;
}

}  // namespace

void encode(const events::Event& event, std::string& bytes, const Repeat* repeat) {
  wire::Output output(bytes);
  const auto start = output.begin_record();
  output.put(event.what.index());
  output.put(std::max(event.at, base::Millis{0}).count());
  std::visit([&](const auto& what) { output.put(what); }, event.what);
  if (repeat != nullptr) {
    output.put(repeat->offset);
    output.put(repeat->values);
  }
  output.end_record(start);
}

Decoded decode(std::string_view records, const Sink& sink, std::size_t most, const Filler& filler) {
  wire::Input input(records);
  Decoded done;
  for (std::string_view payload; most > 0; --most) {
    const auto record = input.record(payload);
    if (record == wire::Input::Record::cut) break;
    done.damaged = record == wire::Input::Record::damaged || !deliver(payload, sink, filler);
    if (done.damaged) break;
    done.bytes = records.size() - input.left();
  }
  return done;
}

bool has_header(std::string_view start, std::string_view name) {
  if (start.starts_with(header)) return true;
  if (header.starts_with(start)) return false;
  const auto prefix = header.substr(0, header.rfind(' ') + 1);
  unsigned format = 0;
  if (start.starts_with(prefix)) {
    std::from_chars(start.data() + prefix.size(), start.data() + start.size(), format);
  }
  if (format < 2) throw base::Error("'{}' is not a journal", name);
  throw base::Error("'{}' has journal format {}, and this version reads 1; use a newer clushible",
                    name, format);
}

}  // namespace clushible::journal
