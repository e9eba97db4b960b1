// The lines of --events.
#include <algorithm>

#include "clushible/report/formats.hpp"
#include "json_values.hpp"

namespace clushible::report {

std::string event_line(const model::Event& event, const model::RunState& state) {
  Json line{{"event", model::event_names.at(event.what.index())}, {"at", seconds(event.at)}};
  line.update(std::visit([](const auto& what) { return as_json(what); }, event.what));
  // The first can hold the values of -e, and a short secret can be guessed from its digest.
  for (const char* key : {"replay", "options", "listing"}) line.erase(key);
  if (line.contains("detail")) {
    Json& result = line["detail"]["result"];
    const auto& text = result.get_ref<const std::string&>();
    result = text.empty() ? Json() : parsed_or_text(text);
  }
  const auto name_host = [&](Json& id) {
    id = id.get<model::HostId>() < state.hosts().size() ? Json(state.name(id.get<model::HostId>()))
                                                        : Json();
  };
  if (line.contains("host")) name_host(line["host"]);
  if (line.contains("hosts")) std::ranges::for_each(line["hosts"], name_host);
  return dumped(line) + '\n';
}

}  // namespace clushible::report
