// Every point starts as a box, and two boxes join when they differ on one axis only. Which cover
// results depends on the order of the joins. ClusterShell sorts the boxes and joins neighbours
// until nothing changes; then it sorts and lets each box take every later one that it can, again
// until nothing changes. We make the same joins, but find a box's next partner through an index
// instead of trying all, and compare sides by fingerprint instead of number by number.
#include "boxes.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <utility>

#include "order.hpp"

namespace clushible::nodeset {
namespace {

using Id = std::uint32_t;
constexpr Id no_id = ~Id{0};

// The finaliser of SplitMix64.
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// The distinct numbers of one axis. Their ids follow the order of their text, in which 10 comes
// before 9, because that is how ClusterShell ranks boxes.
struct Axis {
  Numbers numbers;  // by id
  std::vector<Id> of_point;

  Axis(const Numbers& points, std::size_t axis, std::size_t axes) {
    std::unordered_map<std::string_view, Id> ids;
    std::vector<const Id*> slots;
    for (std::size_t i = axis; i < points.size(); i += axes) {
      const auto [entry, is_new] = ids.try_emplace(points[i]);
      if (is_new) numbers.push_back(points[i]);
      slots.push_back(&entry->second);
    }
    std::ranges::sort(numbers);
    for (Id id = 0; id < numbers.size(); ++id) ids[numbers[id]] = id;
    for (const Id* slot : slots) of_point.push_back(*slot);
  }

  bool lower(Id left, Id right) const {
    return std::pair(numbers[left].size(), left) < std::pair(numbers[right].size(), right);
  }
};

// A box's numbers on one axis. Fingerprints of disjoint sets add up.
struct Side {
  std::uint64_t fingerprint;
  Id count, lowest, highest;
  bool operator==(const Side&) const = default;
};

// A box goes by the id of the point that it grew from, and chains its points through `next_`.
class Cover {
 public:
  Cover(const Numbers& points, std::size_t axes) {
    for (std::size_t axis = 0; axis < axes; ++axis) axes_.emplace_back(points, axis, axes);
    sides_.reserve(points.size());
    for (Id point = 0; point < points.size() / axes; ++point) {
      for (std::size_t axis = 0; axis < axes; ++axis) {
        const Id id = axes_[axis].of_point[point];
        sides_.push_back({scramble((axis + 1) << 32 | id), 1, id, id});
      }
      order_.push_back(point);
    }
    last_ = order_;
    next_.assign(order_.size(), no_id);
    volume_.assign(order_.size(), 1);
  }

  std::vector<Box> boxes() {
    repeat(&Cover::join_neighbours);
    repeat(&Cover::join_any);
    std::vector<Box> result;
    result.reserve(order_.size());
    for (const Id box : order_) result.push_back(spell(box));
    return result;
  }

 private:
  std::span<Side> sides(Id box) { return {&sides_[box * axes_.size()], axes_.size()}; }

  bool ranks_before(Id left, Id right) {
    if (volume_[left] != volume_[right]) return volume_[left] > volume_[right];
    const auto ours = sides(left);
    const auto theirs = sides(right);
    for (std::size_t axis = 0; axis < ours.size(); ++axis) {
      const Side& a = ours[axis];
      const Side& b = theirs[axis];
      if (a.count != b.count) return a.count > b.count;
      if (a.lowest != b.lowest) return a.lowest < b.lowest;
      if (a.highest != b.highest) return a.highest < b.highest;
    }
    return false;
  }

  // Runs `pass` on the sorted boxes until it joins none. A pass leaves `no_id` for a box it took.
  void repeat(void (Cover::*pass)()) {
    const auto by_rank = [this](Id left, Id right) { return ranks_before(left, right); };
    do {
      // Boxes that did not grow are still in order, so late passes have little to sort.
      const auto grown = std::stable_partition(order_.begin(), order_.end(), [this](Id box) {
        return !ranked_volume_.empty() && ranked_volume_[box] == volume_[box];
      });
      std::stable_sort(grown, order_.end(), by_rank);
      std::inplace_merge(order_.begin(), grown, order_.end(), by_rank);
      ranked_volume_.resize(volume_.size());
      for (const Id box : order_) ranked_volume_[box] = volume_[box];
      (this->*pass)();
    } while (std::erase(order_, no_id) > 0);
  }

  // False unless the two differ on exactly one axis.
  bool join(Id box, Id other) {
    const auto ours = sides(box);
    const auto theirs = sides(other);
    const auto [side, added] = std::mismatch(ours.begin(), ours.end(), theirs.begin());
    if (side == ours.end() || !std::equal(side + 1, ours.end(), added + 1)) return false;
    const Axis& axis = axes_[side - ours.begin()];
    side->fingerprint += added->fingerprint;
    side->count += added->count;
    if (axis.lower(added->lowest, side->lowest)) side->lowest = added->lowest;
    if (axis.lower(side->highest, added->highest)) side->highest = added->highest;
    volume_[box] += volume_[other];
    next_[last_[box]] = other;
    last_[box] = last_[other];
    return true;
  }

  void join_neighbours() {
    Id growing = no_id;
    for (Id& box : order_) {
      if (growing != no_id && join(growing, box)) {
        box = no_id;
      } else {
        growing = box;
      }
    }
  }

  // Calls `visit` with one key for each axis. Boxes that differ on that axis only share the key.
  template <typename Visit>
  void for_each_key(Id box, Visit visit) {
    std::uint64_t whole = 0;
    for (const Side& side : sides(box)) whole += scramble(side.fingerprint);
    for (const Side& side : sides(box)) visit(whole - scramble(side.fingerprint));
  }

  void join_any() {
    // A box changes only while it is the one being grown, so the keys of later boxes stay valid.
    using Entry = std::pair<std::uint64_t, Id>;  // a key and a place in `order_`
    std::vector<Entry> index;
    index.reserve(order_.size() * axes_.size());
    for (Id place = 0; place < order_.size(); ++place) {
      for_each_key(order_[place], [&](std::uint64_t key) { index.emplace_back(key, place); });
    }
    std::ranges::sort(index);

    const auto next_partner = [&](Id box, Id after) {
      Id nearest = no_id;
      for_each_key(box, [&](std::uint64_t key) {
        auto entry = std::ranges::upper_bound(index, Entry{key, after});
        while (entry != index.end() && entry->first == key && order_[entry->second] == no_id) {
          ++entry;
        }
        if (entry != index.end() && entry->first == key) nearest = std::min(nearest, entry->second);
      });
      return nearest;
    };
    for (Id place = 0; place < order_.size(); ++place) {
      const Id box = order_[place];
      if (box == no_id) continue;
      for (Id at = next_partner(box, place); at != no_id; at = next_partner(box, at)) {
        if (join(box, order_[at])) order_[at] = no_id;
      }
    }
  }

  Box spell(Id box) {
    Box result;
    result.reserve(axes_.size());
    for (const Axis& axis : axes_) {
      seen_by_.resize(std::max(seen_by_.size(), axis.numbers.size()));
      ++visit_;
      Numbers& numbers = result.emplace_back();
      for (Id point = box; point != no_id; point = next_[point]) {
        const Id id = axis.of_point[point];
        if (std::exchange(seen_by_[id], visit_) != visit_) numbers.push_back(axis.numbers[id]);
      }
      std::ranges::sort(numbers, ShorterFirst{});
    }
    return result;
  }

  std::vector<Axis> axes_;
  std::vector<Side> sides_;
  std::vector<Id> order_, next_, last_, volume_;
  std::vector<Id> ranked_volume_;  // each box's volume when it was last sorted
  std::vector<std::size_t> seen_by_;
  std::size_t visit_ = 0;
};

}  // namespace

std::vector<Box> cover(Numbers points, std::size_t axes) {
  if (axes > 1) return Cover(points, axes).boxes();
  std::vector<Box> line(1);
  Numbers& numbers = line.front().emplace_back(std::move(points));
  if (!std::ranges::is_sorted(numbers, ShorterFirst{})) std::ranges::sort(numbers, ShorterFirst{});
  line.front().resize(axes);
  return line;
}

}  // namespace clushible::nodeset
