// The encoding of values and records that journals, summaries and fleet files share.
//
// Numbers are LEB128; text and lists start with their length; a struct starts with its size in
// bytes, so that a reader can skip fields that it does not know and leave missing ones alone.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "clushible/events/fields.hpp"
#include "clushible/events/names.hpp"

namespace clushible::journal::wire {

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

template <typename T>
concept Struct = requires(T& it) {
  fields(it, [](auto, auto&) {});
};

template <typename T>
constexpr std::uint64_t largest() {
  if constexpr (std::is_same_v<T, events::HostState>) {
    return events::all_states.size() - 1;
  } else if constexpr (std::is_same_v<T, events::Outcome>) {
    return events::all_outcomes.size() - 1;
  } else {
    return std::numeric_limits<T>::max();
  }
}

class Output {
 public:
  explicit Output(std::string& bytes) : bytes_(bytes) {}

  void put(Number auto value) { number(static_cast<std::uint64_t>(value)); }
  void put(const std::string& text) {
    number(text.size());
    if (!text.empty()) bytes_ += text;
  }

  template <typename T>
  void put(const std::vector<T>& list) {
    number(list.size());
    for (const auto& item : list) put(item);
  }

  template <typename Key, typename Value, typename Order>
  void put(const std::map<Key, Value, Order>& map) {
    number(map.size());
    for (const auto& [key, value] : map) {
      put(key);
      put(value);
    }
  }

  void put(const Struct auto& value) {
    const auto start = begin_sized();
    fields(value, [this](auto, const auto& field) { this->put(field); });
    end_sized(start);
  }

  // What is put between these two calls becomes a record. The second takes the first one's result.
  std::size_t begin_record() { return begin_sized(); }
  void end_record(std::size_t start);

 private:
  void number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<char>(value | 0x80));
    bytes_.push_back(static_cast<char>(value));
  }

  // Leaves one byte for the size, which is enough for nearly every event.
  std::size_t begin_sized() {
    bytes_.push_back(0);
    return bytes_.size();
  }
  void end_sized(std::size_t start);

  std::string& bytes_;
};

// Each `get` says whether the bytes held such a value.
class Input {
 public:
  explicit Input(std::string_view bytes) : bytes_(bytes) {}

  template <Number T>
  bool get(T& value) {
    std::uint64_t wide = 0;
    if (!number(wide) || wide > largest<T>()) return false;
    value = static_cast<T>(wide);
    return true;
  }

  bool get(std::string& text);

  template <typename T>
  bool get(std::vector<T>& list) {
    std::uint64_t count = 0;
    if (!number(count) || count > bytes_.size()) return false;
    for (; count > 0; --count) {
      if (!get(list.emplace_back())) return false;
    }
    return true;
  }

  template <typename Key, typename Value, typename Order>
  bool get(std::map<Key, Value, Order>& map) {
    std::uint64_t count = 0;
    if (!number(count) || count > bytes_.size()) return false;
    for (; count > 0; --count) {
      Key key{};
      if (!get(key) || !get(map.try_emplace(map.end(), std::move(key))->second)) return false;
    }
    return true;
  }

  bool get(Struct auto& value) {
    std::string_view body;
    bool sound = sized(body);
    Input inner(body);
    fields(value,
           [&](auto, auto& field) { sound = sound && (inner.bytes_.empty() || inner.get(field)); });
    return sound;
  }

  enum class Record : std::uint8_t { whole, cut, damaged };
  // Moves past a whole record only.
  Record record(std::string_view& payload);

  std::size_t left() const { return bytes_.size(); }

 private:
  bool number(std::uint64_t& value);
  bool sized(std::string_view& body);

  std::string_view bytes_;
};

}  // namespace clushible::journal::wire
