// A 64-bit checksum of a text, to tell whether it has changed. It is stored, so it must be the same
// in every release. It is not cryptographic.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace clushible::base {

std::uint64_t digest(std::string_view text);

// As 16 hexadecimal digits.
std::string hex_digest(std::string_view text);

}  // namespace clushible::base
