// Names of one shape, such as r*n*, are covered with boxes. Folding prints the boxes, and
// ClusterShell's order of names walks through them.
#include <algorithm>
#include <map>
#include <utility>

#include "boxes.hpp"
#include "clushible/base/text.hpp"
#include "clushible/nodeset/nodeset.hpp"
#include "clushible/nodeset/shaping.hpp"
#include "runs.hpp"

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

bool is_folded(const FoldStyle& style, std::size_t axis, std::size_t axes) {
  return !style.axes || std::ranges::any_of(*style.axes, [&](long wanted) {
    return wanted == static_cast<long>(axis) + (wanted < 0 ? -static_cast<long>(axes) : 1);
  });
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

void append_box(const Shape& shape, const Box& box, std::vector<std::string>& names) {
  for_each_point(box, Fastest::last_axis,
                 [&](const Numbers& point) { shape.append_name(names.emplace_back(), point); });
}

}  // namespace

std::vector<std::string> NodeSet::names() const {
  std::vector<std::string> names;
  names.reserve(size());
  for (auto& entry : shapes_of(*this)) {
    Shape& shape = entry.second;
    for (const Box& box : shape.take_boxes()) append_box(shape, box, names);
  }
  return names;
}

std::vector<NodeSet> contiguous(const NodeSet& nodes) {
  std::vector<NodeSet> parts;
  for (auto& entry : shapes_of(nodes)) {
    Shape& shape = entry.second;
    std::vector<Box> boxes = shape.take_boxes();
    for (std::size_t axis = 0; axis + 1 < shape.texts.size(); ++axis) {
      for (Box& box : std::exchange(boxes, {})) {
        for (Numbers& run : gapless_runs(std::exchange(box[axis], {}))) {
          boxes.emplace_back(box)[axis] = std::move(run);
        }
      }
    }
    for (const Box& box : boxes) {
      std::vector<std::string> names;
      append_box(shape, box, names);
      parts.emplace_back(std::move(names));
    }
  }
  return parts;
}

std::string fold(const NodeSet& nodes, const FoldStyle& style) {
  std::string out;
  for (auto& entry : shapes_of(nodes)) {
    Shape& shape = entry.second;
    for (Box& box : shape.take_boxes()) {
      // A folded axis becomes one with a single value, its ranges.
      std::vector<std::string> ranges(box.size());
      for (std::size_t axis = 0; axis < box.size(); ++axis) {
        if (box[axis].size() == 1 || !is_folded(style, axis, box.size())) continue;
        ranges[axis] = '[' + join_runs(box[axis], style.autostep) + ']';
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

std::string fold(const NodeSet& nodes) {
  return fold(nodes, FoldStyle{});
}

std::string fold(const std::vector<std::string>& names) {
  return fold(NodeSet(names));
}

}  // namespace clushible::nodeset
