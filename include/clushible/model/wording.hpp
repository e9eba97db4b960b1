// What a group of hosts said, as one text.
//
// Two hosts say the same if their texts differ only in temporary paths, in clock readings, and
// where each gives its own name. A place is masked only once it has differed, so a text that is the
// same on every host is shown as it is.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "clushible/model/event.hpp"
#include "clushible/model/variables.hpp"

namespace clushible::model {

class Wording {
 public:
  Wording() = default;
  // What `host` said. Warnings are left out. `genre` is that of the messages.
  Wording(const Detail& detail, Genre genre, std::string_view host, const VariableFinder& finder);

  // The text without its variables. Only wordings with equal skeletons can be the same.
  std::string skeleton() const;

  // Makes this wording stand for `other` too, if that says the same. Needs equal skeletons.
  bool absorb(const Wording& other);

  // With `<tmp>`, `<time>` and `own_name` in the places that differ.
  Detail text(std::string_view own_name = "<host>") const;

  // About how much memory it holds.
  std::size_t bytes() const;

 private:
  struct Place {
    Variable variable;
    std::size_t field = 0;  // which of the detail's texts
    bool constant = true;   // every host has the sample's value here
    bool own = false;       // every host has its own name here
  };

  std::string_view value(const Place& place) const;

  Detail sample_;
  std::vector<Place> places_;
};

}  // namespace clushible::model
