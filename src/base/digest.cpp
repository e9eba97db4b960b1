#include "clushible/base/digest.hpp"

#include <fmt/core.h>

#include <boost/crc.hpp>

namespace clushible::base {

std::uint64_t digest(std::string_view text) {
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~0ULL, ~0ULL, true, true> crc64_xz;
  crc64_xz.process_bytes(text.data(), text.size());
  return crc64_xz.checksum();
}

std::string hex_digest(std::string_view text) {
  return fmt::format("{:016x}", digest(text));
}

}  // namespace clushible::base
