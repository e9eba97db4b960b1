#pragma once

#include "clushible/schedule/mode.hpp"

namespace clushible::schedule {

// One of the seven that `decide` can give.
inline Decision any_decision(std::size_t number) {
  constexpr std::size_t splits = messages::split_names.size();
  const auto split = static_cast<Split>(number % 7 % splits);
  return {.split = split, .meets = split == Split::lockstep || number % 7 >= splits};
}

}  // namespace clushible::schedule
