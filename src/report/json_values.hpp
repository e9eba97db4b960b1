// The values of events as JSON, alike in the report and in the lines of --events.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "clushible/events/fields.hpp"
#include "clushible/events/names.hpp"

namespace clushible::report {

using Json = nlohmann::ordered_json;

// ASCII only, so that printing it cannot steer a terminal.
inline std::string dumped(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', true, Json::error_handler_t::replace);
}

// The value that a text spells, or else the text. Copying and printing recurse, so depth is
// bounded.
inline Json parsed_or_text(const std::string& text) {
  constexpr int deepest = 100;
  const auto shallow = [](int depth, auto, auto&) { return depth < deepest; };
  auto value = Json::parse(text, shallow, false);
  return value.is_discarded() ? Json(text) : value;
}

inline double seconds(base::Millis time) {
  return static_cast<double>(time.count()) / 1000;
}

template <typename T>
Json as_json(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return name(value);
  } else if constexpr (std::is_same_v<T, std::vector<events::Item>>) {
    auto list = Json::array();
    for (const auto& item : value) list.push_back(as_json(item));
    return list;
  } else if constexpr (requires { fields(value, [](auto, const auto&) {}); }) {
    auto object = Json::object();
    fields(value, [&]<typename Key>(Key key, const auto& field) {
      if constexpr (std::is_same_v<Key, events::Public>) object[key.name] = as_json(field);
    });
    return object;
  } else {
    return value;
  }
}

}  // namespace clushible::report
