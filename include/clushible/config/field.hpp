// A typed field of the settings, seen as text. Flags and files both set fields through this, so a
// value is checked in one place wherever it came from.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "clushible/base/duration.hpp"
#include "clushible/schedule/options.hpp"

namespace clushible::config {

enum class Shape : std::uint8_t {
  flag,     // no argument; "true" or "false"
  counter,  // no argument; a number in a file, and "+" from a flag
  number,
  text,
  path,   // on the controller; made absolute before `set`
  list,   // `set` appends
  paths,  // a list of such paths
  words,  // a list; one string is split as a shell would before `set`
};

struct Field {
  Shape shape = Shape::text;
  std::function<void(const std::string&)> set;    // throws base::Error with what was expected
  std::function<std::vector<std::string>()> get;  // empty when unset
  std::function<void()> clear;                    // back to the default
  std::vector<std::string> choices;

  bool takes_argument() const { return shape != Shape::flag && shape != Shape::counter; }
  bool repeats() const { return shape >= Shape::list; }
};

using Format = std::function<std::vector<std::string>()>;
using Check = std::function<void(const std::string&)>;

// A field of any type. Its value at this call is its default.
template <typename T>
Field custom(T& value, Shape shape, Check set, Format get) {
  return {shape, std::move(set), std::move(get), [&value, initial = value] { value = initial; }};
}

Field flag(bool& value);
Field counter(std::uint32_t& value);
Field number(std::uint32_t& value, std::uint32_t least = 0);
Field seconds(base::Millis& value, base::Millis least = {});  // 90, 1.5, 90s, 5m, 2h, 7d
Field seconds(std::optional<base::Millis>& value);            // or `off`
Field share(std::optional<schedule::Share>& value);           // 3 or 10%
Field text(std::string& value);
Field path(std::string& value);
Field commas(std::string& value);  // a list kept as one string
Field list(std::vector<std::string>& value, Shape shape = Shape::list);

// `field`, for the values that `check` does not throw on.
Field checked(Field field, Check check);

// A flag of Ansible's, kept in `arguments` as NAME or NAME=VALUE.
Field passed(std::vector<std::string>& arguments, const std::string& name, Shape shape);

// The position of `word` among `names`, in any case.
std::size_t choose(const std::string& word, const std::vector<std::string>& names);

// `names` are in the order of the enumerators.
template <typename Enum>
Field choice(Enum& value, const std::vector<std::string>& names) {
  auto field = custom(
      value, Shape::text,
      [&value, names](const std::string& word) { value = static_cast<Enum>(choose(word, names)); },
      [&value, names] { return std::vector{names[static_cast<std::size_t>(value)]}; });
  field.choices = names;
  return field;
}

template <typename Enum>
Field choice(std::optional<Enum>& value, const std::vector<std::string>& names) {
  auto field = custom(
      value, Shape::text,
      [&value, names](const std::string& word) { value = static_cast<Enum>(choose(word, names)); },
      [&value, names] {
        return value ? std::vector{names[static_cast<std::size_t>(*value)]}
                     : std::vector<std::string>{};
      });
  field.choices = names;
  return field;
}

}  // namespace clushible::config
