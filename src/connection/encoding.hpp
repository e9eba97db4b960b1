// How SSH spells keys: base64 around fields that each start with a 32-bit length.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "clushible/connection/base64.hpp"

namespace clushible::connection {

// Each removes what it returns from `bytes`. If that is cut short, all of it goes, for 0 or "".
std::uint32_t take_number(std::string_view& bytes);
std::string_view take_field(std::string_view& bytes);

std::string number_bytes(std::uint32_t number);
std::string field_bytes(std::string_view content);

// "ssh-ed25519", from a public key.
inline std::string_view key_type(std::string_view key) {
  return take_field(key);
}

// Algorithms are listed between commas.
bool list_has(std::string_view comma_list, std::string_view name);

// "SHA256:...", as ssh-keygen -l shows it.
std::string fingerprint(std::string_view key);

inline const unsigned char* unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

}  // namespace clushible::connection
