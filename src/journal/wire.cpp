#include "wire.hpp"

#include <boost/crc.hpp>
#include <boost/endian/arithmetic.hpp>

namespace clushible::journal::wire {
namespace {

constexpr std::size_t checksum_bytes = 4;
constexpr std::size_t longest_number = 10;
constexpr std::uint64_t largest_record = std::uint64_t{1} << 29;

// Stored as four little-endian bytes.
using Checksum = boost::endian::little_uint32_t;

Checksum checksum(std::string_view payload) {
  // Copying one is much cheaper than constructing it, which reverses the bits of its first value.
  static const boost::crc_32_type initial;
  boost::crc_32_type crc = initial;
  crc.process_bytes(payload.data(), payload.size());
  return crc.checksum();
}

std::string_view bytes_of(const Checksum& sum) {
  return {reinterpret_cast<const char*>(sum.data()), checksum_bytes};
}

}  // namespace

void Output::end_sized(std::size_t start) {
  const std::size_t size = bytes_.size() - start;
  if (size < 0x80) {
    bytes_[start - 1] = static_cast<char>(size);
    return;
  }
  std::string longer;
  Output(longer).number(size);
  bytes_.replace(start - 1, 1, longer);
}

void Output::end_record(std::size_t start) {
  const Checksum sum = checksum(std::string_view(bytes_).substr(start));
  end_sized(start);
  bytes_ += bytes_of(sum);
}

bool Input::number(std::uint64_t& value) {
  value = 0;
  for (std::size_t i = 0; i < bytes_.size() && i < longest_number; ++i) {
    const auto byte = static_cast<unsigned char>(bytes_[i]);
    value |= std::uint64_t{byte & 0x7fU} << (7 * i);
    if (byte < 0x80) {
      bytes_.remove_prefix(i + 1);
      return true;
    }
  }
  return false;
}

bool Input::sized(std::string_view& body) {
  std::uint64_t size = 0;
  if (!number(size) || size > bytes_.size()) return false;
  body = bytes_.substr(0, size);
  bytes_.remove_prefix(size);
  return true;
}

bool Input::get(std::string& text) {
  std::string_view body;
  if (!sized(body)) return false;
  text = body;
  return true;
}

Input::Record Input::record(std::string_view& payload) {
  auto rest = *this;
  std::uint64_t size = 0;
  if (!rest.number(size)) return left() < longest_number ? Record::cut : Record::damaged;
  // Zeros, which NFS shows for data still on its way, would pass as empty records.
  if (size == 0 || size > largest_record) return Record::damaged;
  if (rest.left() < size + checksum_bytes) return Record::cut;
  payload = rest.bytes_.substr(0, size);
  if (rest.bytes_.substr(size, checksum_bytes) != bytes_of(checksum(payload)))
    return Record::damaged;
  bytes_ = rest.bytes_.substr(size + checksum_bytes);
  return Record::whole;
}

}  // namespace clushible::journal::wire
