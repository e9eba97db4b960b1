// Names of one shape, such as r*n*, are covered with boxes. Folding prints the boxes, and
// ClusterShell's order of names walks through them.
#include <algorithm>
#include <map>

#include "boxes.hpp"
#include "clushible/base/text.hpp"
#include "clushible/nodeset/nodeset.hpp"
#include "clushible/nodeset/parse.hpp"
#include "order.hpp"

namespace clushible::nodeset {
namespace {

struct Shape {
  std::vector<std::string_view> texts;  // around the numbers, so one more than there are axes
  Numbers points;

  std::vector<Box> take_boxes() { return cover(std::move(points), texts.size() - 1); }

  template <typename Words>
  void append_name(std::string& out, const Words& numbers) const {
    for (std::size_t axis = 0; axis < numbers.size(); ++axis) {
      out.append(texts[axis]).append(numbers[axis]);
    }
    out.append(texts.back());
  }
};

bool is_foldable(std::string_view name) {
  return std::ranges::none_of(name, [](char c) {
    return c == '[' || c == ']' || c == ',' || c == '!' || c == '&' || c == '^' || c == ' ';
  });
}

// Shapes are ordered as ClusterShell orders them: by the name with `%s` for each number.
std::map<std::string, Shape> shapes_of(const NodeSet& nodes) {
  std::map<std::string, Shape> shapes;
  auto current = shapes.end();
  std::string key;
  Shape one;
  for (const std::string_view name : nodes.members()) {
    key.clear();
    one.texts.clear();
    one.points.clear();
    const bool foldable = is_foldable(name);
    std::size_t text = 0;
    for (std::size_t at = 0; at < name.size();) {
      if (!foldable || !base::is_digit(name[at])) {
        if (name[at] == '%') key += '%';
        key += name[at++];
        continue;
      }
      const std::size_t number = at;
      while (at < name.size() && base::is_digit(name[at])) ++at;
      one.texts.push_back(name.substr(text, number - text));
      one.points.push_back(name.substr(number, at - number));
      key += "%s";
      text = at;
    }
    one.texts.push_back(name.substr(text));
    if (current == shapes.end() || current->first != key) current = shapes.try_emplace(key).first;
    Shape& shape = current->second;
    if (shape.texts.empty()) shape.texts = one.texts;
    if (shapes.size() == 1 && !one.points.empty()) {
      shape.points.reserve(nodes.size());  // usually all
    }
    shape.points.insert(shape.points.end(), one.points.begin(), one.points.end());
  }
  return shapes;
}

// Whether `next` is `number` plus one, at the same width unless `may_widen`.
bool follows(std::string_view number, std::string_view next, bool may_widen) {
  if (next.size() > limits::number_length) return false;
  const std::size_t carry = number.find_last_not_of('9');
  if (carry == std::string_view::npos) {
    return may_widen && next.size() == number.size() + 1 && next.front() == '1' &&
           next.find_first_not_of('0', 1) == std::string_view::npos;
  }
  return next.size() == number.size() && next[carry] == number[carry] + 1 &&
         next.starts_with(number.substr(0, carry)) &&
         next.find_first_not_of('0', carry + 1) == std::string_view::npos;
}

std::string ranges_of(const Numbers& numbers) {
  if (numbers.size() == 1) return std::string(numbers.front());
  std::string out;
  // ClusterShell lets a padded number keep 99 and 100 apart if only single numbers lie between.
  std::size_t held_width = 0;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    const std::size_t width = numbers[first].size();
    const bool may_widen = !is_padded(numbers[first]) && width != held_width;
    while (last + 1 < numbers.size() && follows(numbers[last], numbers[last + 1], may_widen)) {
      ++last;
    }
    held_width = last == first && !may_widen ? width : 0;
    out.append(first == 0 ? "[" : ",").append(numbers[first]);
    if (last > first) out.append("-").append(numbers[last]);
  }
  return out += ']';
}

enum class Fastest { first_axis, last_axis };

template <typename Visit>
void for_each_point(const Box& box, Fastest fastest, Visit visit) {
  std::vector<std::size_t> at(box.size());
  Numbers point(box.size());
  for (bool more = true; more;) {
    for (std::size_t axis = 0; axis < box.size(); ++axis) point[axis] = box[axis][at[axis]];
    visit(point);
    more = false;
    for (std::size_t turn = 0; turn < box.size() && !more; ++turn) {
      const std::size_t axis = fastest == Fastest::first_axis ? turn : box.size() - 1 - turn;
      more = ++at[axis] < box[axis].size();
      if (!more) at[axis] = 0;
    }
  }
}

}  // namespace

std::vector<std::string> NodeSet::names() const {
  std::vector<std::string> names;
  names.reserve(size());
  for (auto& entry : shapes_of(*this)) {
    Shape& shape = entry.second;
    for (const Box& box : shape.take_boxes()) {
      for_each_point(box, Fastest::last_axis,
                     [&](const Numbers& point) { shape.append_name(names.emplace_back(), point); });
    }
  }
  return names;
}

std::string fold(const NodeSet& nodes, FoldAxes axes) {
  std::string out;
  for (auto& entry : shapes_of(nodes)) {
    Shape& shape = entry.second;
    for (Box& box : shape.take_boxes()) {
      // A folded axis becomes one with a single value, its ranges.
      std::vector<std::string> ranges(box.size());
      for (std::size_t axis = 0; axis < box.size(); ++axis) {
        if (axes == FoldAxes::last && axis + 1 < box.size()) continue;
        ranges[axis] = ranges_of(box[axis]);
        box[axis] = {ranges[axis]};
      }
      for_each_point(box, Fastest::first_axis, [&](const Numbers& point) {
        if (!out.empty()) out += ',';
        shape.append_name(out, point);
      });
    }
  }
  return out;
}

std::string fold(const std::vector<std::string>& names, FoldAxes axes) {
  return fold(NodeSet(names), axes);
}

}  // namespace clushible::nodeset
