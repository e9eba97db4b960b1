#include "clushible/model/wording.hpp"

namespace clushible::model {
namespace {

// A detail's texts are numbered: the message, the diff, then the label and message of each item.
constexpr std::size_t diff_field = 1;

std::size_t field_count(const Detail& detail) {
  return 2 + 2 * detail.items.size();
}

auto& field_text(auto& detail, std::size_t field) {
  if (field < 2) return field == diff_field ? detail.diff : detail.message;
  auto& item = detail.items[field / 2 - 1];
  return field % 2 == 0 ? item.label : item.message;
}

}  // namespace

Wording::Wording(const Detail& detail, Genre genre, std::string_view host,
                 const VariableFinder& finder)
    : sample_{detail.message, detail.diff, {}, detail.items} {
  for (std::size_t field = 0; field < field_count(sample_); ++field) {
    const auto& text = field_text(sample_, field);
    for (const auto variable : finder.find(text, field == diff_field ? Genre::diff : genre)) {
      auto& place = places_.emplace_back(Place{variable, field});
      place.own = variable.kind == Variable::Kind::name && names_host(value(place), host);
    }
  }
}

std::string_view Wording::value(const Place& place) const {
  return std::string_view(field_text(sample_, place.field))
      .substr(place.variable.begin, place.variable.length);
}

std::string Wording::skeleton() const {
  std::string bones;
  // With its length before each piece, no text can pass for a variable.
  const auto add = [&](std::string_view piece, char then) {
    bones.append(std::to_string(piece.size())).append(1, ':').append(piece).append(1, then);
  };
  auto place = places_.begin();
  for (std::size_t field = 0; field < field_count(sample_); ++field) {
    const std::string_view text = field_text(sample_, field);
    std::size_t done = 0;
    for (; place != places_.end() && place->field == field; ++place) {
      add(text.substr(done, place->variable.begin - done), static_cast<char>(place->variable.kind));
      done = place->variable.begin + place->variable.length;
    }
    add(text.substr(done), '.');
  }
  for (const auto& item : sample_.items) bones += static_cast<char>(item.outcome);
  return bones;
}

bool Wording::absorb(const Wording& other) {
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const auto& ours = places_[i];
    const auto& theirs = other.places_[i];
    const bool equal = value(ours) == other.value(theirs);
    const auto kind = ours.variable.kind;
    if (kind == Variable::Kind::name && !(equal && ours.constant) && !(ours.own && theirs.own)) {
      return false;
    }
    if (kind == Variable::Kind::clock && !equal && !same_moment(value(ours), other.value(theirs))) {
      return false;
    }
  }
  for (std::size_t i = 0; i < places_.size(); ++i) {
    auto& ours = places_[i];
    ours.constant = ours.constant && value(ours) == other.value(other.places_[i]);
    ours.own = ours.own && other.places_[i].own;
  }
  return true;
}

Detail Wording::text(std::string_view own_name) const {
  auto masked = sample_;
  for (auto place = places_.rbegin(); place != places_.rend(); ++place) {
    if (place->constant) continue;
    const auto [kind, begin, length] = place->variable;
    const std::string_view mask = kind == Variable::Kind::name        ? own_name
                                  : kind == Variable::Kind::temporary ? "<tmp>"
                                  : kind == Variable::Kind::address   ? "<address>"
                                                                      : "<time>";
    field_text(masked, place->field).replace(begin, length, mask);
  }
  return masked;
}

std::size_t Wording::bytes() const {
  auto sum = places_.capacity() * sizeof(Place) + sample_.items.size() * sizeof(Item);
  for (std::size_t field = 0; field < field_count(sample_); ++field) {
    sum += field_text(sample_, field).size();
  }
  return sum;
}

}  // namespace clushible::model
