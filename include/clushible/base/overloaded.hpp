// Builds one visitor for `std::visit` out of several lambdas.
#pragma once

namespace clushible::base {

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace clushible::base
