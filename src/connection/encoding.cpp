#include "encoding.hpp"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>

#include "clushible/base/text.hpp"

namespace clushible::connection {
namespace {

unsigned char* writable(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

}  // namespace

std::optional<std::string> from_base64(std::string_view text) {
  std::string compact(text);
  std::erase_if(compact, [](char c) { return c == '\n' || c == '\r'; });
  const auto padding = compact.size() - std::min(compact.find('='), compact.size());
  if (compact.empty() || compact.size() % 4 != 0 || padding > 2) return std::nullopt;
  std::string bytes(compact.size() / 4 * 3, '\0');
  const int size =
      EVP_DecodeBlock(writable(bytes), unsigned_data(compact), static_cast<int>(compact.size()));
  if (size != static_cast<int>(bytes.size())) return std::nullopt;
  bytes.resize(bytes.size() - padding);
  return bytes;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  EVP_EncodeBlock(writable(text), unsigned_data(bytes), static_cast<int>(bytes.size()));
  text.pop_back();
  return text;
}

std::uint32_t take_number(std::string_view& bytes) {
  if (bytes.size() < 4) {
    bytes = {};
    return 0;
  }
  const std::uint32_t number = boost::endian::load_big_u32(unsigned_data(bytes));
  bytes.remove_prefix(4);
  return number;
}

std::string_view take_field(std::string_view& bytes) {
  const auto size = take_number(bytes);
  if (size > bytes.size()) bytes = {};
  const auto field = bytes.substr(0, size);
  bytes.remove_prefix(field.size());
  return field;
}

std::string number_bytes(std::uint32_t number) {
  std::string bytes(4, 0);
  boost::endian::store_big_u32(writable(bytes), number);
  return bytes;
}

std::string field_bytes(std::string_view content) {
  return number_bytes(static_cast<std::uint32_t>(content.size())).append(content);
}

bool list_has(std::string_view comma_list, std::string_view name) {
  return std::ranges::count(base::split(comma_list, ','), name) > 0;
}

std::string fingerprint(std::string_view key) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(unsigned_data(key), key.size(), writable(digest));
  const auto text = to_base64(digest);
  return "SHA256:" + text.substr(0, text.find('='));
}

}  // namespace clushible::connection
