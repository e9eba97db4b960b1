#include "wire.hpp"

#include <boost/crc.hpp>

namespace clushible::journal::wire {
namespace {

constexpr std::size_t checksum_bytes = 4;
constexpr std::size_t longest_number = 10;
constexpr std::uint64_t largest_record = std::uint64_t{1} << 29;

std::string checksum(std::string_view payload) {
  boost::crc_32_type crc;
  crc.process_bytes(payload.data(), payload.size());
  const auto sum = crc.checksum();
  return {static_cast<char>(sum), static_cast<char>(sum >> 8), static_cast<char>(sum >> 16),
          static_cast<char>(sum >> 24)};
}

}  // namespace

void Output::number(std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
  bytes_ += static_cast<char>(value);
}

void Output::put(const std::string& text) {
  number(text.size());
  bytes_ += text;
}

void Output::insert_size(std::size_t start) {
  std::string size;
  Output(size).number(bytes_.size() - start);
  bytes_.insert(start, size);
}

void Output::seal(std::size_t start) {
  const auto sum = checksum(std::string_view(bytes_).substr(start));
  insert_size(start);
  bytes_ += sum;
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
  if (rest.bytes_.substr(size, checksum_bytes) != checksum(payload)) return Record::damaged;
  bytes_ = rest.bytes_.substr(size + checksum_bytes);
  return Record::whole;
}

}  // namespace clushible::journal::wire
