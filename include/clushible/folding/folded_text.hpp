// The output of a group of hosts, as one text.
//
// Two texts fold if they differ only in temporary paths, timestamps and each host's own name. A
// span is masked only once it has differed, so a text that is equal on every host is shown
// unchanged.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/events/event.hpp"
#include "clushible/folding/volatile_spans.hpp"

namespace clushible::folding {

class FoldedText {
 public:
  FoldedText() = default;
  // The output of `host`, without warnings. `text_kind` applies to its messages.
  FoldedText(const events::Detail& detail, TextKind text_kind, std::string_view host,
             const VolatileFinder& finder);

  // The text without its volatile spans. Only texts with equal skeletons can fold.
  std::string skeleton() const;

  // Folds `other` into this text, and returns false if they differ. Their skeletons must be equal.
  bool absorb(const FoldedText& other);

  // With `<tmp>`, `<time>` and `own_name` in the places that differ.
  events::Detail text(std::string_view own_name = "<host>") const;

  // About how much memory it holds.
  std::size_t bytes() const;

 private:
  struct Place {
    VolatileSpan span;
    std::size_t field = 0;  // which of the detail's texts
    bool constant = true;   // every host has the sample's value here
    bool own = false;       // every host has its own name here
  };

  std::string_view value(const Place& place) const;

  events::Detail sample_;
  std::vector<Place> places_;
};

}  // namespace clushible::folding
