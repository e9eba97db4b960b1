#include "clushible/folding/folded_text.hpp"

namespace clushible::folding {
namespace {

// A detail's texts are numbered: the message, the diff, then the label and message of each item.
constexpr std::size_t diff_field = 1;

std::size_t field_count(const events::Detail& detail) {
  return 2 + 2 * detail.items.size();
}

auto& field_text(auto& detail, std::size_t field) {
  if (field < 2) return field == diff_field ? detail.diff : detail.message;
  auto& item = detail.items[field / 2 - 1];
  return field % 2 == 0 ? item.label : item.message;
}

}  // namespace

FoldedText::FoldedText(const events::Detail& detail, TextKind text_kind, std::string_view host,
                       const VolatileFinder& finder)
    : sample_{detail.message, detail.diff, {}, detail.items} {
  for (std::size_t field = 0; field < field_count(sample_); ++field) {
    const auto& text = field_text(sample_, field);
    for (const auto span : finder.find(text, field == diff_field ? TextKind::diff : text_kind)) {
      auto& place = places_.emplace_back(Place{span, field});
      place.own = span.kind == VolatileSpan::Kind::name && names_host(value(place), host);
    }
  }
}

std::string_view FoldedText::value(const Place& place) const {
  return std::string_view(field_text(sample_, place.field))
      .substr(place.span.begin, place.span.length);
}

std::string FoldedText::skeleton() const {
  std::string skeleton_text;
  // Each piece has a length prefix, so that no literal text can be mistaken for a masked span.
  const auto add = [&](std::string_view piece, char then) {
    skeleton_text.append(std::to_string(piece.size())).append(1, ':').append(piece).append(1, then);
  };
  auto place = places_.begin();
  for (std::size_t field = 0; field < field_count(sample_); ++field) {
    const std::string_view text = field_text(sample_, field);
    std::size_t done = 0;
    for (; place != places_.end() && place->field == field; ++place) {
      add(text.substr(done, place->span.begin - done), static_cast<char>(place->span.kind));
      done = place->span.begin + place->span.length;
    }
    add(text.substr(done), '.');
  }
  for (const auto& item : sample_.items) skeleton_text += static_cast<char>(item.outcome);
  return skeleton_text;
}

bool FoldedText::absorb(const FoldedText& other) {
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const auto& ours = places_[i];
    const auto& theirs = other.places_[i];
    const bool equal = value(ours) == other.value(theirs);
    const auto kind = ours.span.kind;
    if (kind == VolatileSpan::Kind::name && !(equal && ours.constant) &&
        !(ours.own && theirs.own)) {
      return false;
    }
    if (kind == VolatileSpan::Kind::clock && !equal &&
        !same_moment(value(ours), other.value(theirs))) {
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

events::Detail FoldedText::text(std::string_view own_name) const {
  auto masked = sample_;
  for (auto place = places_.rbegin(); place != places_.rend(); ++place) {
    if (place->constant) continue;
    const auto [kind, begin, length] = place->span;
    const std::string_view mask = kind == VolatileSpan::Kind::name        ? own_name
                                  : kind == VolatileSpan::Kind::temporary ? "<tmp>"
                                  : kind == VolatileSpan::Kind::address   ? "<address>"
                                                                          : "<time>";
    field_text(masked, place->field).replace(begin, length, mask);
  }
  return masked;
}

std::size_t FoldedText::bytes() const {
  auto sum = places_.capacity() * sizeof(Place) + sample_.items.size() * sizeof(events::Item);
  for (std::size_t field = 0; field < field_count(sample_); ++field) {
    sum += field_text(sample_, field).size();
  }
  return sum;
}

}  // namespace clushible::folding
