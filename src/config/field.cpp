#include "clushible/config/field.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"

namespace clushible::config {
namespace {

using Words = std::vector<std::string>;

constexpr std::uint32_t largest_number = 1'000'000'000;

std::optional<std::uint32_t> whole_number(std::string_view word) {
  word = base::trim(word);
  std::uint32_t value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error != std::errc{} || end != word.end() || value > largest_number) return std::nullopt;
  return value;
}

bool truth(const std::string& word) {
  for (const auto* yes : {"true", "yes", "on", "1"}) {
    if (::strcasecmp(word.c_str(), yes) == 0) return true;
  }
  for (const auto* no : {"false", "no", "off", "0"}) {
    if (::strcasecmp(word.c_str(), no) == 0) return false;
  }
  throw base::Error("expected true or false, not '{}'", word);
}

base::Millis span_of(std::string_view word) {
  const auto digits = base::trim(word);
  double amount = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), amount);
  const auto unit = base::trim({end, digits.end()});
  const std::map<std::string_view, int> units{
      {"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86'400}};
  const int scale = units.contains(unit) ? units.at(unit) : 0;
  if (error != std::errc{} || scale == 0 || !(amount >= 0 && amount * scale <= largest_number)) {
    throw base::Error("expected seconds, or a time such as 90s, 5m or 2h, not '{}'", word);
  }
  return base::Millis(std::llround(amount * scale * 1000));
}

std::string in_seconds(base::Millis span) {
  return fmt::format("{}", static_cast<double>(span.count()) / 1000);
}

}  // namespace

Field flag(bool& value) {
  return custom(
      value, Shape::flag, [&value](const std::string& word) { value = truth(word); },
      [&value] { return Words{value ? "true" : "false"}; });
}

Field counter(std::uint32_t& value) {
  auto field = number(value);
  field.shape = Shape::counter;
  field.set = [&value, set = field.set](const std::string& word) {
    set(word == "+" ? std::to_string(value + 1) : word);
  };
  return field;
}

Field number(std::uint32_t& value, std::uint32_t least) {
  const auto set = [&value, least](const std::string& word) {
    const auto parsed = whole_number(word);
    if (!parsed || *parsed < least) {
      throw base::Error("expected a whole number from {} to {}, not '{}'", least, largest_number,
                        word);
    }
    value = *parsed;
  };
  return custom(value, Shape::number, set, [&value] { return Words{std::to_string(value)}; });
}

Field seconds(base::Millis& value, base::Millis least) {
  const auto set = [&value, least](const std::string& word) {
    const auto span = span_of(word);
    if (span < least) throw base::Error("expected at least {}s, not '{}'", in_seconds(least), word);
    value = span;
  };
  return custom(value, Shape::number, set, [&value] { return Words{in_seconds(value)}; });
}

Field seconds(std::optional<base::Millis>& value) {
  const auto set = [&value](const std::string& word) {
    value = word == "off" ? std::nullopt : std::optional(span_of(word));
  };
  return custom(value, Shape::number, set,
                [&value] { return value ? Words{in_seconds(*value)} : Words{}; });
}

Field share(std::optional<schedule::Share>& value) {
  const auto set = [&value](const std::string& word) {
    const bool percent = word.ends_with('%');
    const auto parsed = whole_number(word.substr(0, word.size() - (percent ? 1 : 0)));
    if (!parsed || (percent && *parsed > 100)) {
      throw base::Error("expected a number of hosts or a percentage such as 10%, not '{}'", word);
    }
    value = schedule::Share{*parsed, percent};
  };
  return custom(value, Shape::text, set, [&value] {
    return value ? Words{fmt::format("{}{}", value->value, value->percent ? "%" : "")} : Words{};
  });
}

Field text(std::string& value) {
  return custom(
      value, Shape::text, [&value](const std::string& word) { value = word; },
      [&value] { return value.empty() ? Words{} : Words{value}; });
}

Field path(std::string& value) {
  auto field = text(value);
  field.shape = Shape::path;
  return field;
}

Field commas(std::string& value) {
  auto field = text(value);
  field.shape = Shape::list;
  field.set = [&value](const std::string& word) { value += (value.empty() ? "" : ",") + word; };
  return field;
}

Field list(Words& value, Shape shape) {
  return custom(
      value, shape, [&value](const std::string& word) { value.push_back(word); },
      [&value] { return value; });
}

Field checked(Field field, Check check) {
  field.set = [check = std::move(check), set = field.set](const std::string& word) {
    check(word);
    set(word);
  };
  return field;
}

Field passed(Words& arguments, const std::string& name, Shape shape) {
  const auto ours = [name](const std::string& word) {
    return word == name || word.starts_with(name + "=");
  };
  Field field{shape};
  field.clear = [&arguments, ours] { std::erase_if(arguments, ours); };
  field.set = [&arguments, name, field](const std::string& word) {
    if (!field.repeats() && field.shape != Shape::counter) field.clear();
    if (field.takes_argument()) {
      arguments.push_back(name + "=" + word);
    } else if (word == "+" || truth(word)) {
      arguments.push_back(name);
    }
  };
  field.get = [&arguments, ours, name, shape] {
    Words values;
    for (const auto& word : arguments) {
      if (ours(word)) values.push_back(word == name ? "true" : word.substr(name.size() + 1));
    }
    return values.empty() && shape == Shape::flag ? Words{"false"} : values;
  };
  return field;
}

std::size_t choose(const std::string& word, const Words& names) {
  const auto found = std::ranges::find_if(names, [&](const std::string& name) {
    return ::strcasecmp(name.c_str(), word.c_str()) == 0;
  });
  if (found == names.end()) {
    throw base::Error("expected one of {}, not '{}'", fmt::join(names, ", "), word);
  }
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace clushible::config
