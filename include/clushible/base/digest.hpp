// A short stand-in for a text, to tell whether it has changed. It is stored, so it is the same in
// every release. It is no defence against someone who wants two texts to look alike.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace clushible::base {

std::uint64_t digest(std::string_view text);

// As 16 hexadecimal digits.
std::string hex_digest(std::string_view text);

}  // namespace clushible::base
