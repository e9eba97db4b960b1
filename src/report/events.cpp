// The lines of --events.
#include <algorithm>

#include "clushible/report/formats.hpp"
#include "json_values.hpp"

namespace clushible::report {

std::string event_line(const events::Event& event, const state::RunState& state) {
  Json line{{"event", events::event_names.at(event.what.index())}, {"at", seconds(event.at)}};
  line.update(std::visit([](const auto& what) { return as_json(what); }, event.what));
  if (line.contains("detail")) {
    Json& result = line["detail"]["result"];
    const auto& text = result.get_ref<const std::string&>();
    result = text.empty() ? Json() : parsed_or_text(text);
  }
  const auto name_host = [&](Json& id) {
    id = id.get<events::HostId>() < state.hosts().size()
             ? Json(state.name(id.get<events::HostId>()))
             : Json();
  };
  if (line.contains("host")) name_host(line["host"]);
  if (line.contains("hosts")) std::ranges::for_each(line["hosts"], name_host);
  return dumped(line) + '\n';
}

}  // namespace clushible::report
